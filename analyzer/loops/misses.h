/* Estimates cache and TLB misses with no counters, from sizes, orders and rates. */
#pragma once
#include "analyzer/loops/region.h"

/* For each iteration of the loop. `trips` may be NAN. */
struct estimates misses_per_iteration(const struct profile *profile, const struct loop *loop,
                                      const struct stream *stream, const struct group *group,
                                      double trips);
/* Completes a stream's estimate, and adds it to its fields and to the totals. */
void misses_share_out(struct tables *tables, const struct group *group, struct stream *stream);
/* For the entries that no stream has: their time, over that of one miss. */
void misses_add_rest(struct tables *tables, GHashTable *in_streams);
