/* What a sample of a memory event means, whether it comes from a live ring, a file or perf. */
#pragma once
#include "probe/live/code_map.h"

/* Fills the sample's ip, raw_ip, address, data_source, latency, weight, access and flags, or
 * returns false if it is of no load or store, as most of AMD's are. `access` is ACCESS_READ or
 * ACCESS_WRITE if the event samples only that, or else 0.
 *
 * A load weighs its latency times its period. Stores are sampled at another rate and mostly have no
 * latency, so they weigh nothing. */
bool memory_sample_fill(const struct perf_event_attr *attr, uint8_t access,
                        const struct perf_item *item, struct sample *sample);

/* Settles the instruction, its size and its callers, for a filled sample with a pid and a time. */
void memory_sample_locate(struct code_map *code, const struct perf_event_attr *attr,
                          const struct perf_item *item, struct sample *sample);
