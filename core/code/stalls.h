/* From the instruction that an interrupt shows to have stalled, to the access that it waited for.
 */
#pragma once
#include "core/code/function.h"

struct stall {
    int32_t access;    /* or NONE */
    bool has_run;      /* the registers are from after it */
    bool is_undecided; /* accesses to different objects fit */
    uint64_t later;    /* the registers that instructions after it have changed */
};

static inline bool lands_after(enum landing landing) {
    return landing != LANDS_AT_LOAD && landing != LANDS_AT_USE;
}

/* `stalled` is the instruction before the interrupt's if it lands after, and else that one. */
struct stall stall_at(const struct function *function, enum landing landing, int32_t stalled);
