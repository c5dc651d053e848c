/* An ELF file's symbols, and the names that its relocations put into slots of the GOT. */
#pragma once
#include "core/code/range.h"

#include <libelf.h>

struct elf_symbol {
    struct range range;  /* a thread-local's: offsets in the module's block */
    const char *name;    /* mangled; borrowed from the Elf */
    uint64_t addend;     /* a slot's; one that leads within the module has only this, and no name */
    uint64_t definition; /* a named slot's: where this module defines the name; or 0 */
    bool is_aliased;     /* a variable that has another name too */
};

/* Sorted arrays of struct elf_symbol, for ranges_find. */
struct symbols {
    GArray *functions, *objects, *thread_locals;
    GArray *slots;
    GHashTable *functions_by_name; /* NULL until one is asked for */
};

struct symbols *symbols_new(void);
void symbols_free(struct symbols *symbols);
/* A stripped binary and its debug file may both be added. */
void symbols_add(struct symbols *symbols, Elf *elf);

/* NULL also for a function that is chosen at load time. */
const struct elf_symbol *symbols_function(struct symbols *symbols, const char *name);

/* The caller frees it. */
char *elf_symbol_demangle(const char *name);
/* The first section of that name that has contents, or NULL. */
Elf_Scn *section_named(Elf *elf, const char *name);
