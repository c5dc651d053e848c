#include "probe/live/events.h"

#include "core/base/list.h"
#include "probe/live/cpu_rings.h"
#include "probe/live/perf_open.h"
#include "probe/live/unwind.h"
#include "probe/target/clock.h"
#include "probe/target/procfs.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    THREAD_PASSES_MAX = 4,
    SAMPLE_BYTES = 1024, /* generously, so that a ring holds over half a second's worth */
    DEEP_RING_MS = 250,
    FAULT_PERIOD = 127, /* a prime, so as not to keep step with the size of an allocation */
    SPARE_DESCRIPTORS_MAX = 256, /* left for binaries and watchpoints */
};

#define EVERY_TASK (-1)

struct kind {
    struct sampled_event event;
    GArray *cpus; /* NULL for all */
    struct perf_layout layout;
};

struct descriptor {
    int fd;
    bool counts_faults, is_deep;
};

struct events {
    enum event_scope scope;
    struct programs *programs;
    GArray *kinds, *cpus;
    GArray *fds; /* struct descriptor */
    GHashTable *kind_of_id;
    struct cpu_rings *rings, *deep_rings; /* the latter is NULL for want of locked memory */
    struct event_totals totals;           /* without the events that are still open */
    /* Only for SCOPE_THREADS: a tid, CPU and kind to the event that counts. */
    GHashTable *chosen_ids;
};

static void add_kind(struct events *events, struct sampled_event event, bool with_sideband) {
    struct perf_event_attr *attr = &event.attr;
    attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                         PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER |
                         PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user =
        host_architecture->perf.needed | register_bit(host_architecture->perf.flags);
    attr->sample_stack_user = event.is_deep ? DEEP_COPY_BYTES : STACK_COPY_BYTES;
    attr->sample_id_all = attr->disabled = true;
    attr->read_format = PERF_FORMAT_LOST;
    attr->mmap = attr->mmap2 = attr->mmap_data = attr->comm = attr->comm_exec = attr->task =
        with_sideband;
    event.whole_cpu |= events->scope == SCOPE_CPUS;
    attr->inherit = !event.whole_cpu;
    attr->enable_on_exec = attr->inherit && events->scope == SCOPE_CHILD;
    struct kind kind = {event, event.cpus ? cpu_list_parse(event.cpus) : NULL,
                        perf_layout_of(attr)};
    g_array_append_val(events->kinds, kind);
}

static void add_kinds(struct events *events, const struct sampling_plan *plan) {
    /* Descriptors are scarce on a target with many threads, so the timer carries the news too. */
    bool carries_sideband = plan->source == SOURCE_TIMER;
    for (size_t i = 0; i < plan->event_count; i++)
        add_kind(events, plan->events[i], carries_sideband && i == 0);
    if (!carries_sideband)
        add_kind(events, (struct sampled_event){.attr = perf_dummy_event()}, true);
    struct perf_event_attr faults = perf_dummy_event();
    faults.config = PERF_COUNT_SW_PAGE_FAULTS;
    faults.sample_period = FAULT_PERIOD;
    faults.sample_type = PERF_SAMPLE_ADDR;
    add_kind(events, (struct sampled_event){.attr = faults, .counts_faults = true}, false);
    struct perf_event_attr deep = perf_dummy_event();
    deep.config = PERF_COUNT_SW_CPU_CLOCK;
    deep.sample_period = DEEP_ONE_IN * NS_IN_SECOND / plan->frequency;
    deep.exclude_idle = true;
    if (events->deep_rings)
        add_kind(events, (struct sampled_event){.attr = deep, .is_deep = true}, false);
}

static const struct kind *kind_of(const struct events *events, uint64_t id) {
    return g_hash_table_lookup(events->kind_of_id, GSIZE_TO_POINTER(id));
}

static bool parse(void *context, const void *record, size_t size, struct perf_item *item) {
    const struct events *events = context;
    const struct kind *kind = &g_array_index(events->kinds, struct kind, 0);
    kind = kind_of(events, perf_parse_id(&kind->layout, record, size));
    return kind && perf_parse(&kind->layout, record, size, item);
}

/* Gives up what this kernel or CPU refuses, and remembers that for the next one. */
static int open_kind(struct kind *kind, pid_t tid, int cpu, int leader) {
    struct perf_event_attr *attr = &kind->event.attr;
    for (;;) {
        int fd = perf_open(attr, tid, cpu, leader);
        if (fd >= 0 || (errno != EINVAL && errno != EOPNOTSUPP))
            return fd;
        if (attr->read_format)
            attr->read_format = 0;
        else if (attr->precise_ip > 1)
            attr->precise_ip--;
        else
            return -1;
    }
}

static bool runs_on(const struct kind *kind, int cpu) {
    for (size_t i = 0; kind->cpus && i < kind->cpus->len; i++)
        if (g_array_index(kind->cpus, int, i) == cpu)
            return true;
    return !kind->cpus;
}

static bool connect_event(struct events *events, struct kind *kind, int fd, int ring_fd) {
    uint64_t id;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd))
        return false;
    g_hash_table_insert(events->kind_of_id, GSIZE_TO_POINTER(id), kind);
    bool samples = kind->event.attr.sample_period;
    if (samples && events->programs && !programs_filter_samples(events->programs, fd))
        return false;
    return kind->event.attr.enable_on_exec || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

/* Opens the kinds that follow a task, or for EVERY_TASK the others. False with errno set. */
static bool open_task(struct events *events, pid_t tid) {
    for (size_t i = 0; i < events->cpus->len; i++) {
        int cpu = g_array_index(events->cpus, int, i), leader = -1;
        ARRAY_EACH(struct kind, kind, events->kinds) {
            if (kind->event.whole_cpu != (tid == EVERY_TASK) || !runs_on(kind, cpu))
                continue;
            int fd = open_kind(kind, tid, cpu, leader);
            if (fd < 0)
                return false;
            struct descriptor opened = {fd, kind->event.counts_faults, kind->event.is_deep};
            g_array_append_val(events->fds, opened);
            const struct cpu_rings *rings = opened.is_deep ? events->deep_rings : events->rings;
            if (!connect_event(events, kind, fd, rings->owners[i].fd))
                return false;
            leader = kind->event.leads_next ? fd : -1;
        }
    }
    return true;
}

static bool has_room_for_a_thread(const struct events *events) {
    struct rlimit limit;
    if (!events->fds->len || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return true;
    size_t highest = g_array_index(events->fds, struct descriptor, events->fds->len - 1).fd;
    size_t spare = MIN(SPARE_DESCRIPTORS_MAX, limit.rlim_cur / 2);
    return highest + events->cpus->len * events->kinds->len + spare < limit.rlim_cur;
}

/* A thread may be made by one that is not opened yet, so this looks again until none is new. */
static bool open_threads(struct events *events, pid_t pid, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    size_t open_before = events->fds->len, left_out = 0;
    for (int pass = 0; pass < THREAD_PASSES_MAX; pass++) {
        size_t seen_before = g_hash_table_size(seen);
        g_autoptr(GArray) tids = procfs_threads(pid);
        ARRAY_EACH(pid_t, tid, tids) {
            if (!g_hash_table_add(seen, GINT_TO_POINTER(*tid)))
                continue;
            if (!has_room_for_a_thread(events))
                left_out++;
            else if (!open_task(events, *tid) && errno != ESRCH)
                return perf_open_refusal(errno, pid, error);
        }
        if (g_hash_table_size(seen) == seen_before)
            break;
    }
    events->totals.threads_left_out += left_out;
    return events->fds->len > open_before || left_out || perf_open_refusal(ESRCH, pid, error);
}

static bool follow(struct events *events, pid_t pid, GError **error) {
    return !events->programs || programs_follow(events->programs, pid) ||
           fail(error, "eBPF follows at most %d processes; use --transport perf", TASKS_MAX);
}

bool events_add_process(struct events *events, pid_t pid, GError **error) {
    return follow(events, pid, error) &&
           (events->scope != SCOPE_THREADS || open_threads(events, pid, error));
}

static bool open_all(struct events *events, pid_t child, GError **error) {
    if (!open_task(events, EVERY_TASK) ||
        (events->scope == SCOPE_CHILD && !open_task(events, child)))
        return perf_open_refusal(errno, 0, error);
    return !child || follow(events, child, error);
}

struct events *events_open(const struct sampling_plan *plan, enum event_scope scope, pid_t child,
                           struct programs *programs, GError **error) {
    SCOPED(events) events = g_new(struct events, 1);
    *events = (struct events){.scope = scope,
                              .programs = programs,
                              .kinds = g_array_new(false, false, sizeof(struct kind)),
                              .cpus = cpu_list_online(),
                              .fds = g_array_new(false, false, sizeof(struct descriptor)),
                              .kind_of_id = g_hash_table_new(NULL, NULL)};
    events->chosen_ids = scope == SCOPE_THREADS ? g_hash_table_new(NULL, NULL) : NULL;
    size_t rate = plan->frequency;
    events->rings = cpu_rings_open(events->cpus, rate * SAMPLE_BYTES, parse, events, error);
    if (!events->rings)
        return NULL;
    events->deep_rings =
        cpu_rings_open(events->cpus, rate * DEEP_COPY_BYTES / DEEP_ONE_IN * DEEP_RING_MS / 1000,
                       parse, events, NULL);
    add_kinds(events, plan);
    return open_all(events, child, error) ? g_steal_pointer(&events) : NULL;
}

void events_free(struct events *events) {
    ARRAY_EACH(struct descriptor, each, events->fds) {
        close(each->fd);
    }
    g_clear_pointer(&events->rings, cpu_rings_free);
    g_clear_pointer(&events->deep_rings, cpu_rings_free);
    ARRAY_EACH(struct kind, kind, events->kinds) {
        g_clear_pointer(&kind->cpus, g_array_unref);
    }
    g_array_unref(events->kinds);
    g_array_unref(events->cpus);
    g_array_unref(events->fds);
    g_hash_table_unref(events->kind_of_id);
    g_clear_pointer(&events->chosen_ids, g_hash_table_unref);
    g_free(events);
}

GPollFD *events_wakers(struct events *events, size_t *count) {
    *count = events->rings->count;
    return events->rings->owners;
}

static void *choice_key(uint32_t tid, uint32_t cpu, size_t kind_number) {
    return GSIZE_TO_POINTER((size_t)tid << 32 | (size_t)cpu << 8 | kind_number);
}

/* The next thread with this id may inherit from another. */
static void forget_choices(struct events *events, uint32_t tid) {
    ARRAY_EACH(int, cpu, events->cpus) {
        for (size_t kind = 0; kind < events->kinds->len; kind++)
            g_hash_table_remove(events->chosen_ids, choice_key(tid, *cpu, kind));
    }
}

/* A thread that appeared while attaching may have both an inherited event and its own. */
static bool is_duplicate(struct events *events, const struct perf_item *item,
                         const struct kind *kind) {
    enum { CHOICES_MAX = 1 << 18 };
    if (!events->chosen_ids)
        return false;
    size_t kind_number = kind - &g_array_index(events->kinds, struct kind, 0);
    void *key = choice_key(item->tid, item->cpu, kind_number);
    void *chosen = g_hash_table_lookup(events->chosen_ids, key);
    if (chosen)
        return GPOINTER_TO_SIZE(chosen) != item->id;
    if (g_hash_table_size(events->chosen_ids) == CHOICES_MAX)
        g_hash_table_remove_all(events->chosen_ids);
    g_hash_table_insert(events->chosen_ids, key, GSIZE_TO_POINTER(item->id));
    return false;
}

const struct perf_item *events_next(struct events *events, uint64_t until,
                                    const struct sampled_event **event) {
    const struct perf_item *item;
    while ((item = rings_next(events->rings->rings, until)) && item->type == PERF_RECORD_SAMPLE) {
        const struct kind *kind = kind_of(events, item->id);
        if (kind && !kind->event.leads_next && !is_duplicate(events, item, kind)) {
            *event = &kind->event;
            break;
        }
    }
    if (item && item->type == PERF_RECORD_EXIT && events->chosen_ids)
        forget_choices(events, item->tid);
    return item;
}

const struct perf_item *events_next_deep(struct events *events, uint64_t until) {
    return events->deep_rings ? rings_next(events->deep_rings->rings, until) : NULL;
}

void events_stop(struct events *events) {
    ARRAY_EACH(struct descriptor, each, events->fds) {
        ioctl(each->fd, PERF_EVENT_IOC_DISABLE, 0);
    }
}

static void add_to_totals(const struct events *events, const struct descriptor *each,
                          struct event_totals *totals) {
    uint64_t values[2] = {0};
    if (each->is_deep || read(each->fd, values, sizeof values) <= 0)
        return;
    totals->count += events->scope == SCOPE_CPUS || each->counts_faults ? 0 : values[0];
    totals->lost += values[1];
}

void events_close_ended(struct events *events) {
    size_t kept = 0;
    ARRAY_EACH(struct descriptor, each, events->fds) {
        struct pollfd state = {.fd = each->fd};
        if (poll(&state, 1, 0) > 0 && state.revents & POLLHUP) {
            add_to_totals(events, each, &events->totals);
            close(each->fd);
        } else {
            g_array_index(events->fds, struct descriptor, kept++) = *each;
        }
    }
    g_array_set_size(events->fds, kept);
}

struct event_totals events_totals(const struct events *events) {
    struct event_totals totals = events->totals;
    ARRAY_EACH(struct descriptor, each, events->fds) {
        add_to_totals(events, each, &totals);
    }
    return totals;
}
