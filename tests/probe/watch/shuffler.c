/* Counts at random in a table until its input ends, and then checks the counts. With an argument,
 * it first takes every debug register. */
#include "../../analyzer/programs/phases.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct Tally {
    long count;
    char gap[120];
} tallies[COUNT];

APART int finish(long passes) {
    for (unsigned i = 0; i < COUNT; i++)
        if (tallies[i].count != passes)
            return puts("broken");
    return puts("whole") < 0;
}

int main(int argc, __attribute__((unused)) char **argv) {
    static long unused[4];
    for (int i = 0; argc > 1 && i < 4; i++) {
        struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
                                       .size = sizeof attr,
                                       .bp_type = HW_BREAKPOINT_W,
                                       .bp_addr = (uintptr_t)&unused[i],
                                       .bp_len = sizeof(long),
                                       .exclude_kernel = 1};
        syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    }
    puts("ready");
    fflush(stdout);
    long passes = 0;
    for (; poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0; passes++)
        for (unsigned i = 0; i < COUNT; i++)
            tallies[scattered(i)].count++;
    return finish(passes);
}
