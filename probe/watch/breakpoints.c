#include "probe/watch/breakpoints.h"

#include "probe/live/perf_open.h"
#include "probe/live/rings.h"
#include "probe/target/clock.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { RING_BYTES = 16 << 10, EXIT_HITS = 2, BLOCK_RUNS_MAX = 2 * TRACE_HITS };

/* They count only while their leader does, and have a limit of their own should it never hit. */
static void add_blocks(struct trace *trace, int leader, int *fds) {
    for (size_t i = 0; i < trace->block_count; i++) {
        struct perf_event_attr attr = perf_breakpoint_event(trace->blocks[i]);
        fds[i] = perf_open(&attr, (pid_t)trace->tid, -1, leader);
        if (fds[i] < 0)
            trace->block_count = i;
        else
            ioctl(fds[i], PERF_EVENT_IOC_REFRESH, BLOCK_RUNS_MAX);
    }
}

/* It is no follower, since it must outlast the leader's hits. */
static int add_exit(const struct trace *trace, struct perf_event_attr attr, int leader) {
    attr.bp_addr = trace->exit;
    int fd = trace->exit ? perf_open(&attr, (pid_t)trace->tid, -1, -1) : -1;
    if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, leader) != 0)
        return close(fd), -1;
    return fd;
}

/* An event that has used up its hits cannot be started again, so each burst opens its own. */
int breakpoints_trace(struct trace *trace, trap_visit visit, void *context) {
    struct perf_event_attr attr = perf_breakpoint_event(trace->ip);
    attr.sample_type =
        PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = host_architecture->perf.needed;
    attr.sample_stack_user = STACK_COPY_BYTES;
    struct perf_layout layout = perf_layout_of(&attr);
    int leader = perf_open(&attr, (pid_t)trace->tid, -1, -1), fds[TRACE_BLOCKS_MAX] = {0};
    if (leader < 0)
        return errno;
    SCOPED(rings) rings = rings_new(rings_parse_sample, &layout);
    if (!rings_add(rings, leader, RING_BYTES)) {
        int cause = errno;
        close(leader);
        return cause;
    }
    add_blocks(trace, leader, fds);
    int exit = add_exit(trace, attr, leader);
    ioctl(leader, PERF_EVENT_IOC_REFRESH, TRACE_HITS);
    trace->armed_at = clock_now();
    if (exit >= 0)
        ioctl(exit, PERF_EVENT_IOC_REFRESH, EXIT_HITS);
    g_usleep(trace->wait_us);
    ioctl(leader, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
    for (size_t i = 0; i < trace->block_count; i++) {
        if (read(fds[i], &trace->runs[i], sizeof trace->runs[i]) < 0)
            trace->runs[i] = BLOCK_RUNS_MAX;
        close(fds[i]);
    }
    if (exit >= 0)
        close(exit);
    traps_read(rings, visit, context);
    close(leader);
    return 0;
}
