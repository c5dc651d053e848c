#include "probe/sources/sim/tool/trace.h"

#include "probe/sources/sim/tool/channel.h"

enum {
    /* Small enough to stay in the real L1, beside the model. */
    BATCH = 512,
    /* More than a block has, even one that saves all the vector registers in each instruction. */
    CAPACITY = 8192,
};

static struct {
    struct sim_machine *machine;
    ThreadId thread;
    struct sim_access accesses[CAPACITY];
} trace;

uint32_t trace_limit(uint32_t accesses_in_block) {
    tl_assert(BATCH + accesses_in_block <= CAPACITY);
    return (uintptr_t)&trace.accesses[BATCH];
}

static void rewind_buffer(void) {
    uint64_t word = (uintptr_t)trace.accesses;
    VG_(set_shadow_regs_area)(trace.thread, AREA_TOOL, 0, sizeof word, (const UChar *)&word);
}

void trace_begin(struct sim_machine *machine, ThreadId thread) {
    trace.machine = machine;
    trace.thread = thread;
    rewind_buffer();
}

void trace_drain(void) {
    uint64_t word;
    VG_(get_shadow_regs_area)(trace.thread, (UChar *)&word, AREA_TOOL, 0, sizeof word);
    size_t count = ((uint32_t)word - (uintptr_t)trace.accesses) / sizeof *trace.accesses;
    sim_run(trace.machine, trace.accesses, count);
    channel_count_instructions(word >> TRACE_INSTRUCTIONS_SHIFT);
    rewind_buffer();
}
