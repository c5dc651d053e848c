/* How a function was entered. One that leaves by a jump has no frame, but it has had its say on the
 * arguments, so the call on the stack need not be the one that passed them. */
#pragma once
#include "analyzer/naming/flow.h"

enum { WAYS_MAX = 16 };

/* A call or a tail jump. */
struct way {
    struct routine *routine;
    int32_t instruction;
};

struct ways {
    int count; /* 0 if they cannot be told */
    struct way items[WAYS_MAX];
};

/* The last step of each route from the query's call into `callee`. */
void tail_calls_find(const struct flow_query *call, struct routine *callee, struct ways *ways);
