/* Shares a simulated instruction's exact counts among the names that its sampled addresses got. */
#pragma once
#include "analyzer/attribution/resolver.h"

struct counter_shares;

/* Once the samples are attributed. */
struct counter_shares *counter_shares_new(struct cost_table *cost_table);
void counter_shares_free(struct counter_shares *shares);
DEFINE_SCOPED(counter_shares, counter_shares_free)

/* Returns the entry that got the most. */
uint32_t counter_shares_enter(struct counter_shares *shares, struct resolver *resolver,
                              const struct counter_set *counter_set);
