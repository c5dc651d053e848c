/* How two profiles differ. Rows are matched by name, so the programs may be different builds. */
#pragma once
#include "core/profile/profile.h"

enum side { SIDE_OLD, SIDE_NEW, SIDE_COUNT };

struct cost {
    bool present;
    double share;  /* of that run's memory cost */
    double amount; /* in the difference's unit */
    double samples;
    double size, offset; /* NAN where the row has none */
};

struct difference_row {
    char *name;
    struct cost sides[SIDE_COUNT];
    bool clear;  /* the change is larger than chance would make it */
    bool unseen; /* a run that lacks the row could not have seen it */
};

/* A rate is in milliseconds for each second on a CPU. */
enum cost_unit { UNIT_SHARE, UNIT_MILLISECONDS, UNIT_CYCLES, UNIT_RATE };

/* The lists hold struct difference_row, largest change first. */
struct difference {
    const struct profile *profiles[SIDE_COUNT];
    enum cost_unit unit; /* shares, where the two runs' costs are not in one unit */
    struct difference_row total;
    GArray *types, *fields, *sharing;
};

/* Borrows the profiles. */
struct difference *difference_new(const struct profile *old, const struct profile *new);
void difference_free(struct difference *difference);
DEFINE_SCOPED(difference, difference_free)

double difference_row_change(const struct difference_row *row);
/* "appeared", "went", "stayed", or "unknown" if a run could not have seen it. */
const char *difference_row_fate(const struct difference_row *row);
