/* Where a call or a tail jump leads. */
#pragma once
#include "analyzer/debug/modules.h"
#include "core/code/function.h"

struct callee {
    uint64_t address; /* in the same module; else 0 */
    const char *name; /* its symbol, or NULL */
};

/* Looks through the PLT and the GOT. Both parts are empty for a computed call. */
struct callee callee_of(struct module_files *module, const struct instruction *call);
/* For a call_oracle, whose context is the module. */
struct call_effect call_effect_of(void *module, const struct instruction *call);
