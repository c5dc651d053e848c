/* Finds the functions that share one copy of their code, as a linker's --icf leaves them. The debug
 * information at that address describes only one of them. */
#pragma once
#include "analyzer/debug/modules.h"

/* The entries of the functions that start there, if there are several; else NULL. `kept` is the one
 * that the address leads to. One whose `addr` is NULL stands for a function that has no entry. The
 * caller frees the array. */
GArray *folded_functions(struct module_files *module, uint64_t start, const Dwarf_Die *kept);
/* What the linker calls the function that an entry declares or defines; or "". */
const char *function_linker_name(Dwarf_Die *function);
