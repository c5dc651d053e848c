/* The files that a program was made of. Each is opened when a sample first needs it. */
#pragma once
#include "analyzer/debug/debug_info.h"
#include "core/code/file_set.h"

struct module_files {
    struct modules *all;
    struct module identity;
    struct binary *code; /* NULL if it was not found */
    struct range extent;
    struct symbols *symbols;
    struct binary *debug_file, *shared_file;
    struct debug_info *debug;
    bool code_tried, debug_tried;
    char *problem;        /* why its code or its debug information is missing, with the remedy */
    GHashTable *routines; /* kept for naming/routine.c */
    GTree *globals;       /* kept for naming/globals.c */
    GHashTable *call_effects; /* kept for naming/calls.c */
    GHashTable *exports;      /* kept for naming/exports.c */
    GHashTable *references;   /* kept for naming/references.c */
    GHashTable *aliased;      /* kept for naming/folding.c */
};

struct modules;

struct modules *modules_new(const char *const *debug_dirs);
void modules_free(struct modules *modules);
DEFINE_SCOPED(modules, modules_free)

struct module_files *modules_get(struct modules *modules, const struct module *module);
/* Those asked for so far. */
const GPtrArray *modules_all(const struct modules *modules);
void modules_lend(struct modules *modules, const struct file_set *set);

/* Takes the binary as the module's code, in place of a search. */
void module_adopt(struct module_files *module, struct binary *code);

/* Each is NULL if it cannot be had. */
struct binary *module_code(struct module_files *module);
struct debug_info *module_debug(struct module_files *module);
/* From the binary and its debug file. Only for a module whose code was found. */
struct symbols *module_symbols(struct module_files *module);
/* "[vdso]", "[jit]" and the like. */
bool module_is_anonymous(const struct module_files *module);
/* Installed with the operating system, and so not the user's to change. */
bool module_is_system(const struct module_files *module);
