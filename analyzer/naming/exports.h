/* The functions that a module offers to the dynamic linker. It needs the module's code, but no
 * debug information. */
#pragma once
#include "analyzer/naming/calls.h"

struct export {
    struct callee function;
    bool is_chosen_at_load; /* as memcpy is; the address is then that of the chooser */
    const struct export *next;
};

const struct export *export_named(struct module_files *module, const char *name);
/* Each returns the first of a list, or NULL. */
const struct export *exports_at(struct module_files *module, uint64_t address);
const struct export *exports_chosen_at_load(struct module_files *module);
