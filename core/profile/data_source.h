/* The one decoder of perf_mem_data_src, the word in which every vendor's sampling hardware says
 * where an access was served from. */
#pragma once
#include "core/profile/costs.h"
#include "core/recording/records.h"

enum operation { OPERATION_NONE, OPERATION_LOAD, OPERATION_STORE };

struct data_source {
    enum operation operation;
    /* LEVEL_PEER for `hitm` or `peer`. Unknown for a miss with no word of what served it, such as a
     * load that joined a fill under way. */
    enum level level;
    bool l1_miss, l2_miss, llc_miss;
    bool locked;
    bool hitm;     /* the line was modified in another core's cache */
    bool peer;     /* it came from another core's cache, modified or not (Arm) */
    bool tlb_miss; /* of the last level */
    bool snoop_known, tlb_known;
};

struct data_source data_source_decode(uint64_t word);
uint64_t data_source_with_operation(uint64_t word, enum operation operation);

/* Zeros, and COUNT_UNKNOWN for what a hardware run with these abilities could not see. */
struct misses data_source_no_misses(uint32_t abilities);
/* Counts a load's misses. A store is sampled at another rate, so it counts for nothing. */
void data_source_count(uint64_t word, struct misses *misses);
