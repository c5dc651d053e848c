/* Carries an address that comes from a function's argument back to its callers. */
#pragma once
#include "analyzer/naming/flow.h"

enum { ARGUMENT_USES_MAX = 4 };

/* How an access depends on one argument. */
struct argument_use {
    int reg;
    int64_t offset; /* from the argument to the access, or to the first pointer followed */
    bool offset_known;
    int loads; /* pointers followed on the way */
};

struct argument_uses {
    int count;
    struct argument_use items[ARGUMENT_USES_MAX];
};

/* Adds the arguments that `address` comes from. `inner` is how a callee went on from there. */
void arguments_find(struct routine *routine, const struct form *address,
                    const struct argument_use *inner, struct argument_uses *uses);

/* Names the uses at a call or tail jump. `outer` receives how they depend on this routine's own
 * arguments. NULL if none has a name, or if two differ. */
const struct label *arguments_name(const struct flow_query *call, const struct argument_uses *uses,
                                   struct argument_uses *outer);
