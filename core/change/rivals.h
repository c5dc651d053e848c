/* The changes that could stand in for a piece of advice. The model is too rough to choose among
 * them, so `tune` times them. */
#pragma once
#include "core/profile/profile.h"

enum { RIVALS_MAX = 7 };

struct rival {
    struct change change;
    char *title; /* "pad Stats to 128 B" */
    struct speedup speedup;
    bool advised;              /* it is the advice's own change */
    struct proposal *proposal; /* what `change.structs` borrows, unless that is the advice's */
};

/* A list of struct rival that holds the advice's own change, and borrows from the profile. They are
 * in the order in which to prefer those that prove equally fast: less code to change, then less
 * memory. */
GArray *rivals_of(const struct profile *profile, const struct advice *advice);
