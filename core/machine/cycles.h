/* What each event costs in the model, in cycles of a recent x86 core. An L1 hit costs nothing. */
#pragma once

enum {
    INSTRUCTIONS_PER_CYCLE = 2,

    /* A miss that nothing foresaw waits for the level that serves it. */
    CYCLES_L2 = 10,
    CYCLES_LLC = 40,
    CYCLES_DRAM = 200,
    CYCLES_TRANSFER = 100,

    /* A prefetcher hides a stream's latency, which leaves the time that a line takes to arrive. */
    CYCLES_STREAM_L2 = 2,
    CYCLES_STREAM_LLC = 6,
    CYCLES_STREAM_DRAM = 20,

    CYCLES_SECOND_TLB = 2,
    CYCLES_PAGE_WALK = 30,
    CYCLES_ATOMIC = 15,
};

enum {
    /* Prefetchers follow a steady stride up to this, and any steps within a few lines. */
    STREAM_LONGEST_STRIDE = 2048,
    STREAM_LONGEST_STEP = 256,
};
