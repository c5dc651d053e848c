/* Enters a recording's samples, touches and counter sets into a cost table, with their costs. */
#pragma once
#include "analyzer/attribution/cost_table.h"

/* False if `progress` cancelled it. */
bool attribute_all(struct cost_table *cost_table, struct modules *modules,
                   const struct sample_filter *filter, const struct progress *progress);
