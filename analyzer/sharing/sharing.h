/* Finds the cache lines that threads fight over, and tells false sharing from true. */
#pragma once
#include "analyzer/attribution/attribution.h"

/* Needs the profile's totals, types, fields and sites. Fills profile->sharing, and marks the fields
 * whose cost is mostly contention as served from a peer. */
void sharing_find(struct profile *profile, const struct attributions *attributions);
