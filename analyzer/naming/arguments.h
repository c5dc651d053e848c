/* Carries an address that comes from a function's argument back to its callers. */
#pragma once
#include "analyzer/naming/flow.h"

enum { ARGUMENT_USES_MAX = 4, HOPS_MAX = 3 };

/* From a pointer to the next one that is loaded, or to the access. */
struct hop {
    int64_t offset;
    int64_t spread; /* plus any multiple of this; 1 if the offset is simply unknown */
    bool swept;     /* a loop moves it, and not just an index */
};

/* How an access depends on one argument. */
struct argument_use {
    int reg;
    int hop_count;
    struct hop hops[HOPS_MAX]; /* the last is the one from the argument */
    bool wanders;              /* there are more hops than these, or several routes */
};

struct argument_uses {
    int count;
    struct argument_use items[ARGUMENT_USES_MAX];
};

/* Adds the arguments that an access comes from. `spread` is as in a hop. */
void arguments_find(struct routine *routine, const struct affine *address, int64_t spread,
                    struct argument_uses *uses);

/* In the code of a node container, whatever is not traced belongs to the container all the same.
 * Adds the arguments that may be that container or its nodes. */
void arguments_of_container(struct routine *routine, struct argument_uses *uses);

/* Names the uses at a call or tail jump. `outer` receives how they depend on this routine's own
 * arguments. NULL if none has a name, or if two differ. */
const struct label *arguments_name(const struct flow_query *call, const struct argument_uses *uses,
                                   struct argument_uses *outer);
