/* Shares a simulated instruction's exact counts among the names that its sampled addresses got. */
#pragma once
#include "analyzer/attribution/resolver.h"

struct tally_shares;

/* Once the samples are attributed. */
struct tally_shares *tally_shares_new(struct ledger *ledger);
void tally_shares_free(struct tally_shares *shares);
DEFINE_SCOPED(tally_shares, tally_shares_free)

/* Returns the entry that got the most. */
uint32_t tally_enter(struct tally_shares *shares, struct resolver *resolver,
                     const struct tally *tally);
