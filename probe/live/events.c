#include "probe/live/events.h"

#include "core/base/list.h"
#include "probe/live/cpu_rings.h"
#include "probe/live/perf_open.h"
#include "probe/live/unwind.h"
#include "probe/target/procfs.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    THREAD_PASSES_MAX = 4,
    SPARE_DESCRIPTORS_MAX = 256, /* left for binaries and watchpoints */
};

#define FORMAT_LOST (1U << 4) /* PERF_FORMAT_LOST, which older headers lack */
#define EVERY_TASK (-1)

struct kind {
    struct sampled_event event;
    GArray *cpus; /* NULL for all */
    struct perf_layout layout;
};

struct events {
    enum event_scope scope;
    pid_t pid;
    struct programs *programs;
    GArray *kinds, *cpus;
    GArray *fds;
    GHashTable *kind_of_id;
    struct cpu_rings *rings;
    size_t threads_left_out;
    /* Only if threads appeared while attaching: a tid, CPU and kind to the event that counts. */
    GHashTable *chosen_ids;
};

static void add_kind(struct events *events, struct sampled_event event, bool with_sideband) {
    struct perf_event_attr *attr = &event.attr;
    attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                         PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER |
                         PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = architecture.perf.needed | register_bit(architecture.perf.flags);
    attr->sample_stack_user = STACK_COPY_BYTES;
    attr->sample_id_all = attr->disabled = true;
    attr->read_format = FORMAT_LOST;
    attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = with_sideband;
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
}

static const struct kind *kind_of(const struct events *events, uint64_t id) {
    return g_hash_table_lookup(events->kind_of_id, GSIZE_TO_POINTER(id));
}

static bool parse(void *context, const void *record, size_t size, struct perf_item *item) {
    const struct events *events = context;
    const struct kind *kind = &g_array_index(events->kinds, struct kind, 0);
    if (events->kinds->len > 1)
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
            g_array_append_val(events->fds, fd);
            if (!connect_event(events, kind, fd, events->rings->owners[i].fd))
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
    size_t highest = g_array_index(events->fds, int, events->fds->len - 1);
    size_t spare = MIN(SPARE_DESCRIPTORS_MAX, limit.rlim_cur / 2);
    return highest + events->cpus->len * events->kinds->len + spare < limit.rlim_cur;
}

/* A thread may be made by one that is not opened yet, so this looks again until none is new. */
static bool open_threads(struct events *events, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int pass = 0; pass < THREAD_PASSES_MAX; pass++) {
        size_t seen_before = g_hash_table_size(seen);
        g_autoptr(GArray) tids = procfs_threads(events->pid);
        ARRAY_EACH(pid_t, tid, tids) {
            if (!g_hash_table_add(seen, GINT_TO_POINTER(*tid)))
                continue;
            if (!has_room_for_a_thread(events))
                events->threads_left_out++;
            else if (!open_task(events, *tid) && errno != ESRCH)
                return perf_open_refusal(errno, events->pid, error);
        }
        if (g_hash_table_size(seen) == seen_before)
            break;
        if (pass == 1)
            events->chosen_ids = g_hash_table_new(NULL, NULL);
    }
    return events->fds->len || perf_open_refusal(ESRCH, events->pid, error);
}

static bool open_all(struct events *events, GError **error) {
    if (!open_task(events, EVERY_TASK) ||
        (events->scope == SCOPE_CHILD && !open_task(events, events->pid)))
        return perf_open_refusal(errno, 0, error);
    return events->scope != SCOPE_THREADS || open_threads(events, error);
}

struct events *events_open(const struct sampling_plan *plan, enum event_scope scope, pid_t pid,
                           struct programs *programs, GError **error) {
    SCOPED(events) events = g_new(struct events, 1);
    *events = (struct events){.scope = scope,
                              .pid = pid,
                              .programs = programs,
                              .kinds = g_array_new(false, false, sizeof(struct kind)),
                              .cpus = cpu_list_online(),
                              .fds = g_array_new(false, false, sizeof(int)),
                              .kind_of_id = g_hash_table_new(NULL, NULL)};
    add_kinds(events, plan);
    events->rings = cpu_rings_open(events->cpus, plan->frequency, parse, events, error);
    if (!events->rings || !open_all(events, error))
        return NULL;
    return g_steal_pointer(&events);
}

void events_free(struct events *events) {
    ARRAY_EACH(int, fd, events->fds) {
        close(*fd);
    }
    g_clear_pointer(&events->rings, cpu_rings_free);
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

/* A thread that appeared while attaching may have both an inherited event and its own. */
static bool is_duplicate(struct events *events, const struct perf_item *item,
                         const struct kind *kind) {
    enum { CHOICES_MAX = 1 << 18 };
    if (!events->chosen_ids)
        return false;
    size_t kind_number = kind - &g_array_index(events->kinds, struct kind, 0);
    void *key = GSIZE_TO_POINTER((size_t)item->tid << 32 | (size_t)item->cpu << 8 | kind_number);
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
    return item;
}

void events_stop(struct events *events) {
    ARRAY_EACH(int, fd, events->fds) {
        ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
    }
}

struct event_totals events_totals(const struct events *events) {
    struct event_totals totals = {.threads_left_out = events->threads_left_out};
    ARRAY_EACH(int, fd, events->fds) {
        uint64_t values[2] = {0};
        if (read(*fd, values, sizeof values) <= 0)
            continue;
        totals.count += events->scope == SCOPE_CPUS ? 0 : values[0];
        totals.lost += values[1];
    }
    return totals;
}
