/* Finds how fast counted loops run, from their counters at two moments of one thread. Only sums of
 * differences are recorded. */
#pragma once
#include "probe/live/code_map.h"

struct paces;

/* `period` is the timer's, in nanoseconds. */
struct paces *paces_new(struct record_sink sink, uint64_t period);
/* Puts the last records. */
void paces_free(struct paces *paces);

/* In time order for each thread. */
void paces_add_sample(struct paces *paces, const struct sample *sample,
                      const struct progress_in_loops *progress);
/* The last hit of an address burst, which may come before the samples that precede it. */
void paces_add_hit(struct paces *paces, const struct hit *hit,
                   const struct progress_in_loops *progress);

/* Whether a loop with a bound ends between most samples, so that they cannot time it. */
bool paces_find_brief(const struct paces *paces, uint32_t pid, uint64_t loop);

/* The iterations of a loop from one moment to a later one. False if either does not show it, and
 * below 0 if it has started again. */
bool progress_between(const struct progress_in_loops *earlier,
                      const struct progress_in_loops *later, int loop, double *iterations);
