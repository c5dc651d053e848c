/* The one latency table, for the simulator and for a machine whose speeds were not measured.
 * Cycles beyond an L1 hit, typical of a recent server core. They are assumed, not measured. */
#pragma once

enum {
    INSTRUCTIONS_PER_CYCLE = 3,

    /* A miss that nothing foresaw waits for the level that serves it. */
    CYCLES_L2 = 10,
    CYCLES_LLC = 50,
    CYCLES_DRAM = 220,
    CYCLES_TRANSFER = 100, /* from another core's cache */

    /* A prefetcher hides a stream's latency, which leaves the time that a line takes to arrive. */
    CYCLES_STREAM_L2 = 2,
    CYCLES_STREAM_LLC = 7,
    CYCLES_STREAM_DRAM = 13,
    /* It does less well where the stream skips whole lines. */
    CYCLES_SKIPPING_L2 = 4,
    CYCLES_SKIPPING_LLC = 12,
    CYCLES_SKIPPING_DRAM = 24,

    CYCLES_SECOND_TLB = 2,
    CYCLES_PAGE_WALK = 40,
    CYCLES_ATOMIC = 15,
};
