/* One module's DWARF. A unit is read only when an address or a name leads into it. */
#pragma once
#include "analyzer/debug/static_variables.h"
#include "core/code/binary.h"
#include "core/code/symbols.h"

struct debug_info {
    Dwarf *dwarf, *shared;
    struct split *split;
    struct template_names *template_names;
    bool system;            /* the module belongs to the operating system */
    enum language language; /* of the unit last read: shared units state none */
    char *problem;          /* why some of it cannot be read, with the remedy; or NULL */
    GStringChunk *strings;
    GHashTable *types; /* kept for data_type.c */

    /* Looks in the program's other modules for a type that this one only declares. */
    const struct data_type *(*find_elsewhere)(void *context, const char *name);
    void *elsewhere_context;

    GArray *unit_ranges;
    GHashTable *units;
    char *build_id;
    struct name_index *names; /* made when first needed */
    Dwarf_CU *last_split;
    bool all_split_indexed;
    int import_depth;
    GHashTable *scopes, *typedefs, *definitions, *variables_by_name;
    GTree *variables, *thread_locals;
};

/* Borrows the binaries. `shared` is the file of its .gnu_debugaltlink, or NULL to let libdw look.
 */
struct debug_info *debug_info_open(struct binary *binary, struct binary *shared, GError **error);
/* With more places to look for split units, as in split_new. */
struct debug_info *debug_info_open_among(struct binary *binary, struct binary *shared,
                                         const char *const *paths, const char *const *folders,
                                         GError **error);
void debug_info_free(struct debug_info *info);
DEFINE_SCOPED(debug_info, debug_info_free)

/* The unit with the line table, and the function, that an address belongs to. */
bool debug_info_unit_at(struct debug_info *info, uint64_t address, Dwarf_Die *unit);
bool debug_info_function_at(struct debug_info *info, uint64_t address, Dwarf_Die *function);

/* `symbol` is the one at that address, or NULL: only if there is one are more units searched. */
bool debug_info_variable_at(struct debug_info *info, uint64_t address, bool thread_local,
                            const struct elf_symbol *symbol, struct static_variable *variable);
/* By the linker's name for it, among the units read so far; a declaration will do. */
bool debug_info_variable_named(struct debug_info *info, const char *name, Dwarf_Die *die);
/* A struct, class or union by its qualified name; a typedef by "typedef " and its name. */
bool debug_info_definition(struct debug_info *info, const char *name, Dwarf_Die *die);
/* Reads every unit, and returns the qualified names of all definitions. Free only the list. */
GList *debug_info_definition_names(struct debug_info *info);

/* With its namespaces and classes. An unnamed struct goes by its typedef. NULL if it has neither.
 */
const char *debug_info_name(struct debug_info *info, Dwarf_Die *die);
