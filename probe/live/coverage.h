/* Accounts for the time that went unsampled, so that none of it goes unreported. */
#pragma once
#include "probe/live/events.h"

struct coverage {
    uint64_t sampled_weight; /* the caller adds each sample's */
    uint64_t lost, throttles, mappings;
};

/* Takes every record from the rings. */
void coverage_add(struct coverage *coverage, const struct perf_item *item);
/* Puts the last lost record, and a note for each kind of gap. */
void coverage_report(const struct coverage *coverage, struct event_totals totals, uint64_t end_time,
                     struct session *session);
