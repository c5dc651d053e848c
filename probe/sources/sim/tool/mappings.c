#include "probe/sources/sim/tool/mappings.h"

#include "probe/sources/sim/tool/channel.h"
#include "probe/sources/sim/tool/valgrind.h"

#include <pub_tool_rangemap.h>

static RangeMap *told; /* true where dodprof knows the mapping */

/* Whether it knows the one at `address`, and the last address for which the answer is the same. */
static bool is_told(uint64_t address, UWord *last) {
    if (!told)
        told = VG_(newRangeMap)(VG_(malloc), "dodprof.code", VG_(free), false);
    UWord first, value;
    VG_(lookupRangeMap)(&first, last, &value, told, address);
    return value;
}

void mappings_visit(struct sim_machine *machine, uint64_t ip) {
    UWord last;
    const NSegment *segment = is_told(ip, &last) ? NULL : VG_(am_find_nsegment)(ip);
    if (!segment)
        return;
    struct wire_message message = {WIRE_CODE, .code = {.time = channel_now(),
                                                       .start = segment->start,
                                                       .end = segment->end + 1,
                                                       .file_offset = segment->offset,
                                                       .inode = segment->ino}};
    /* Some code that the target runs, such as the return from a signal handler, is Valgrind's. */
    channel_put(&message, segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL);
    channel_send(); /* dodprof must see the code before it changes */
    sim_set_time(machine, message.code.time);
    VG_(bindRangeMap)(told, segment->start, segment->end, true);
}

void mappings_announce(uint64_t start) {
    channel_put(&(struct wire_message){WIRE_BLOCK, .block = start}, NULL);
}

void mappings_forget(struct sim_machine *machine, uint64_t start, uint64_t end) {
    UWord last;
    if (start >= end || (!is_told(start, &last) && last >= end - 1))
        return;
    VG_(bindRangeMap)(told, start, end - 1, false);
    sim_forget_code(machine, start, end);
}
