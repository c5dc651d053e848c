/* Where a call or a tail jump leads. */
#pragma once
#include "analyzer/debug/modules.h"
#include "core/code/function.h"

struct callee {
    uint64_t address; /* in the same module; else 0 */
    const char *name; /* its symbol, or NULL */
};

/* For hash tables. A callee goes by its address, or without one by its name. */
guint callee_hash(const void *callee);
gboolean callee_equal(const void *a, const void *b);

/* Looks through the PLT and the GOT. Both parts are empty for a computed call. */
struct callee callee_of(struct module_files *module, const struct instruction *call);
bool register_is_argument(const struct architecture *arch, int reg);
/* For a call_oracle, whose context is the module. */
struct call_effect call_effect_of(void *module, const struct instruction *call);
