/* How a module's code and data lead to a function, other than by calling it. */
#pragma once
#include "analyzer/naming/calls.h"

struct references {
    struct callee function; /* by its address, or if it is imported, by its name alone */
    bool is_taken;          /* a pointer to it is made somewhere */
    GArray *jumps;          /* the addresses of the tail jumps to it */
};

/* The first question decodes all of the module's code. False if it has too much for that. */
bool references_known(struct module_files *module);
/* NULL if there are none. */
const struct references *references_to(struct module_files *module, struct callee function);
