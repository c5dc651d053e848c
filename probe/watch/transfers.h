/* Adds up a burst's hits into touches, and counts the cache-line transfers. */
#pragma once
#include "core/base/scoped.h"
#include "core/recording/records.h"

#include <glib.h>

struct transfer_counter;

struct transfer_counter *transfer_counter_new(uint32_t line_size);
void transfer_counter_free(struct transfer_counter *transfers);
DEFINE_SCOPED(transfer_counter, transfer_counter_free)

/* One access, in any order. Those with the same thread, instruction, callers and address add up. */
void transfer_counter_add(struct transfer_counter *transfers, uint64_t time, uint32_t cpu,
                          const struct touch *touch);

/* Replays the hits as a coherent cache would, and puts the burst and then its touches.
 * Returns the cache-line transfers. */
uint64_t transfer_counter_put(struct transfer_counter *transfers, struct burst burst,
                              uint32_t burst_number, struct record_sink sink);
