/* Enters a recording's samples, touches and tallies into a ledger, with their costs. */
#pragma once
#include "analyzer/attribution/ledger.h"

/* False if `progress` cancelled it. */
bool attribute_all(struct ledger *ledger, struct modules *modules,
                   const struct sample_filter *filter, const struct progress *progress);
