/* One address burst: a breakpoint on an instruction of one thread, for a few hits. Like watchpoints
 * they are perf events of dodprof's own, which the kernel switches off by itself. */
#pragma once
#include "probe/watch/watchpoints.h"

enum { TRACE_HITS = 16, TRACE_BLOCKS_MAX = WATCHPOINTS - 1 };

struct trace {
    uint32_t tid;
    uint64_t ip;
    uint64_t wait_us;
    /* Other instructions, which are only counted. Those that find no debug register are dropped. */
    uint64_t blocks[TRACE_BLOCKS_MAX];
    size_t block_count;
    uint64_t exit; /* an instruction whose first few runs are visited too; or 0 */

    /* From breakpoints_trace. */
    uint64_t armed_at; /* by the clock */
    uint64_t runs[TRACE_BLOCKS_MAX];
};

/* Visits the hits in order, each just before the instruction ran. Returns the errno, or 0. */
int breakpoints_trace(struct trace *trace, trap_visit visit, void *context);
