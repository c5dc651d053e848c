#include "probe/watch/watchpoints.h"

#include "core/base/list.h"
#include "probe/live/perf_open.h"
#include "probe/live/rings.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { RING_BYTES_A_HIT = 1024, RING_BYTES_MIN = 16 << 10, SETTLE_US = 1000 };
G_STATIC_ASSERT((int)BURST_REGISTERS == (int)GENERAL_REGISTERS);

struct watched_thread {
    struct watchee who;
    int fds[WATCHPOINTS]; /* a group, which the first leads */
    size_t count;
};

struct watchpoints {
    struct watched_thread threads[BURST_THREADS_MAX];
    size_t thread_count;
    uint32_t hits_each;
    struct programs *programs;
    const struct thread_hits *counted; /* with eBPF */
    struct rings *rings;               /* without */
    struct perf_layout layout;
};

static struct perf_event_attr watchpoint_attr(uint64_t line, struct span span, bool with_ring) {
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
                                   .bp_type = HW_BREAKPOINT_RW,
                                   .bp_addr = line + span.offset,
                                   .bp_len = span.size,
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_ADDR,
                                   .disabled = true,
                                   .exclude_kernel = true,
                                   .exclude_hv = true};
    if (with_ring) {
        attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                            PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr.sample_regs_user = host_architecture->perf.needed;
        attr.sample_stack_user = BURST_STACK_BYTES;
    }
    return attr;
}

int watchpoints_try(void) {
    static uint64_t word;
    struct perf_event_attr attr =
        watchpoint_attr((uintptr_t)&word, (struct span){0, sizeof word}, false);
    int fd = perf_open(&attr, 0, -1, -1);
    return fd < 0 ? errno : close(fd);
}

static bool route_hits(struct watchpoints *watchpoints, int fd, int leader) {
    if (watchpoints->programs)
        return programs_count_hits(watchpoints->programs, fd);
    if (leader >= 0)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, leader) == 0;
    size_t wanted = (size_t)watchpoints->hits_each * WATCHPOINTS * RING_BYTES_A_HIT;
    for (size_t size = wanted; size >= RING_BYTES_MIN; size /= 2)
        if (rings_add(watchpoints->rings, fd, size))
            return true;
    return false;
}

/* The followers are enabled here, but only count once their leader is. False with errno set. */
static bool add_watchpoint(struct watchpoints *watchpoints, struct watched_thread *thread,
                           struct span span) {
    struct perf_event_attr attr = watchpoint_attr(thread->who.line, span, watchpoints->rings);
    int leader = thread->count ? thread->fds[0] : -1;
    int fd = perf_open(&attr, (pid_t)thread->who.tid, -1, leader);
    if (fd < 0)
        return false;
    if (!route_hits(watchpoints, fd, leader) ||
        (leader >= 0 && ioctl(fd, PERF_EVENT_IOC_REFRESH, watchpoints->hits_each) != 0)) {
        close(fd);
        return false;
    }
    thread->fds[thread->count++] = fd;
    return true;
}

static void watchpoints_close(struct watchpoints *watchpoints) {
    /* Followers first: without a leader, each would carry on by itself. */
    for (size_t i = 0; i < watchpoints->thread_count; i++)
        for (struct watched_thread *thread = &watchpoints->threads[i]; thread->count;)
            close(thread->fds[--thread->count]);
}

static void watchpoints_free(struct watchpoints *watchpoints) {
    watchpoints_close(watchpoints);
    g_clear_pointer(&watchpoints->rings, rings_free);
    g_free(watchpoints);
}

struct watchpoints *watchpoints_arm(struct nomination *nomination, struct programs *programs,
                                    int *cause) {
    struct watchpoints *watchpoints = g_new0(struct watchpoints, 1);
    watchpoints->programs = programs;
    watchpoints->hits_each = nomination->hits_each;
    watchpoints->thread_count = nomination->thread_count;
    if (programs) {
        uint32_t tids[BURST_THREADS_MAX];
        for (size_t i = 0; i < nomination->thread_count; i++)
            tids[i] = nomination->threads[i].tid;
        watchpoints->counted = programs_begin_burst(programs, tids, nomination->thread_count);
    } else {
        struct perf_event_attr attr = watchpoint_attr(0, nomination->spans[0], true);
        watchpoints->layout = perf_layout_of(&attr);
        watchpoints->rings = rings_new(rings_parse_sample, &watchpoints->layout);
    }

    size_t watched = 0;
    for (size_t i = 0; i < nomination->thread_count; i++) {
        struct watched_thread *thread = &watchpoints->threads[i];
        thread->who = nomination->threads[i];
        while (thread->count < nomination->span_count &&
               add_watchpoint(watchpoints, thread, nomination->spans[thread->count]))
            continue;
        if (thread->count < nomination->span_count)
            *cause = errno;
        if (thread->count) {
            nomination->span_count = thread->count;
            watched++;
        }
    }
    if (watched < 2) {
        watchpoints_free(watchpoints);
        return NULL;
    }
    /* dodprof may have kept a thread from its CPU so far, while another ran ahead to wait for it.
     * Each would then use up its hits alone, so they get time to fall back in step. */
    g_usleep(g_random_int_range(SETTLE_US, 2 * SETTLE_US));
    for (size_t i = 0; i < nomination->thread_count; i++)
        if (watchpoints->threads[i].count)
            ioctl(watchpoints->threads[i].fds[0], PERF_EVENT_IOC_REFRESH, watchpoints->hits_each);
    return watchpoints;
}

static void read_counted(const struct thread_hits *counted, uint32_t tid, trap_visit visit,
                         void *context) {
    for (size_t i = 0; i < counted->hit_count; i++) {
        const struct site_hit *hit = &counted->hits[i];
        if (hit->site >= counted->site_count)
            continue;
        const struct hit_site *site = &counted->sites[hit->site];
        struct registers registers = {.arch = host_architecture};
        memcpy(registers.values, hit->registers, sizeof registers.values);
        struct perf_bytes stack = {site->stack, site->stack_size};
        visit(context, &(struct trap){hit->time, tid, hit->cpu, hit->watched,
                                      frame_at(site->ip, &registers, stack)});
    }
}

void traps_read(struct rings *rings, trap_visit visit, void *context) {
    for (const struct perf_item *item; (item = rings_next(rings, UINT64_MAX));) {
        struct registers registers;
        uint64_t ip;
        if (perf_registers_get(&item->sample.user_registers, &registers, &ip))
            visit(context, &(struct trap){item->time, item->tid, item->cpu, item->sample.address,
                                          frame_at(ip, &registers, item->sample.stack)});
    }
}

void watchpoints_collect(struct watchpoints *watchpoints, trap_visit visit, void *context) {
    for (size_t i = 0; i < watchpoints->thread_count; i++)
        if (watchpoints->threads[i].count)
            ioctl(watchpoints->threads[i].fds[0], PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
    if (watchpoints->rings)
        traps_read(watchpoints->rings, visit, context);
    for (size_t i = 0; watchpoints->counted && i < watchpoints->thread_count; i++)
        read_counted(&watchpoints->counted[i], watchpoints->threads[i].who.tid, visit, context);
    watchpoints_free(watchpoints);
}
