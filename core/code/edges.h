/* Where paths meet, tells from the flags and registers by which edge a thread can have come. */
#pragma once
#include "core/code/blame.h"
#include "core/code/function.h"

/* What a thread leaves behind that goes from one block straight into another. */
struct incoming_edge {
    uint32_t states; /* a bit for each state of the flags that lets the branches go this way */
    /* What set the flags, if its operands are still there to check them by; or `size` is 0. */
    uint8_t operation, size;
    int8_t left, right;
    int64_t immediate;
};

struct incoming_edge edge_between(const struct function *function, int32_t from, int32_t to);
/* False only if the thread cannot have come this way. `registers` may be NULL. */
bool edge_fits(const struct incoming_edge *edge, const struct registers *registers);

/* Whether a thread in block `later` has passed `guard` since it was last in `join`. If so, adds the
 * registers that it may have changed since to `written`. */
bool edge_passes(const struct function *function, int32_t guard, int32_t later, int32_t join,
                 uint64_t *written);
