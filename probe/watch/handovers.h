/* Adds up a burst's hits into touches, and counts the times that the line changed hands. */
#pragma once
#include "core/base/scoped.h"
#include "core/recording/records.h"

#include <glib.h>

struct handovers;

struct handovers *handovers_new(void);
void handovers_free(struct handovers *handovers);
DEFINE_SCOPED(handovers, handovers_free)

/* One access, in any order. Those with the same thread, instruction, callers and address add up. */
void handovers_add(struct handovers *handovers, uint64_t time, const struct touch *touch);

/* Replays the hits as a coherent cache would, and puts the burst and then its touches.
 * Returns the hand-overs. */
uint64_t handovers_put(struct handovers *handovers, struct burst burst, uint32_t burst_number,
                       struct record_sink sink);
