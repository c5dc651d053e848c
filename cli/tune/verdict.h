/* Decides from pairs of timings whether a change helped. */
#pragma once
#include "core/base/statistics.h"

#include <stdbool.h>

enum { PAIRS_MAX = 1000 };

enum speed_change { SPEED_UNCLEAR, SPEED_FASTER, SPEED_SLOWER };

struct timings {
    size_t pairs;
    double old[PAIRS_MAX], new[PAIRS_MAX]; /* seconds */
};

struct speed_verdict {
    enum speed_change change;
    struct interval speedup;
    double old_seconds, new_seconds; /* medians */
    size_t pairs;
};

/* How many pairs to time, for a program that runs this long. */
size_t timings_pairs_for(double seconds);
/* Revises the plan after a pair: fewer if the difference is plain, more if it is promising. */
size_t timings_pairs_wanted(const struct timings *timings, size_t planned);
struct speed_verdict timings_judge(const struct timings *timings);
/* "faster: 2.1x (95% interval 1.9x to 2.3x), ..." */
char *speed_verdict_describe(const struct speed_verdict *verdict);
