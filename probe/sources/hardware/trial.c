#include "probe/sources/hardware/trial.h"

#include "core/base/list.h"
#include "probe/live/memory.h"
#include "probe/live/perf_open.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    RING_PAGES = 16,
    WORKLOAD_BYTES = 8 << 20, /* past any L2 */
    WORKLOAD_STEP = 4096 + 64,
    TRIAL_FREQUENCY = 4000,
    PATIENCE_MICROSECONDS = 250000,
};

struct opened {
    int fd;
    struct perf_event_mmap_page *ring; /* NULL for a leader */
    struct sampled_event event;
};

static size_t ring_bytes(void) {
    return (1 + RING_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

static void close_opened(void *element) {
    struct opened *opened = element;
    if (opened->ring)
        munmap(opened->ring, ring_bytes());
    close(opened->fd);
}

static int open_on_self(struct sampled_event *event, struct perf_event_attr *attr, int leader) {
    int fd = perf_open(attr, 0, -1, leader);
    /* Before Linux 6.2, IBS follows no task. It is the one event that covers loads and stores. */
    if (fd >= 0 || errno != EINVAL || event->access || event->leads_next)
        return fd;
    event->whole_cpu = true;
    return perf_open(attr, -1, sched_getcpu(), leader);
}

static bool refuse_event(int cause, GError **error) {
    if (cause == EACCES)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "perf_event_paranoid forbids this CPU's memory sampling; use sudo");
    return perf_open_refusal(cause, 0, error);
}

static bool open_all(struct memory_events *found, GArray *all, GError **error) {
    int leader = -1;
    ARRAY_EACH(struct sampled_event, event, found->events) {
        struct opened opened = {.event = *event};
        struct perf_event_attr *attr = &opened.event.attr;
        attr->precise_ip = MIN(attr->precise_ip, 1);
        if (attr->freq)
            attr->sample_freq = MAX(attr->sample_freq, TRIAL_FREQUENCY);
        opened.fd = open_on_self(event, attr, leader);
        if (opened.fd < 0)
            return refuse_event(errno, error);
        leader = event->leads_next ? opened.fd : -1;
        void *ring = event->leads_next ? NULL
                                       : mmap(NULL, ring_bytes(), PROT_READ | PROT_WRITE,
                                              MAP_SHARED, opened.fd, 0);
        opened.ring = ring == MAP_FAILED ? NULL : ring;
        g_array_append_val(all, opened);
        if (ring == MAP_FAILED)
            return fail_with(error, ERROR_UNAVAILABLE,
                             "cannot map a ring of memory samples; raise ulimit -l");
    }
    return true;
}

/* The ring is never emptied, so it never wraps round. */
static bool holds_an_access(const struct opened *opened) {
    const uint8_t *data = (const uint8_t *)opened->ring + opened->ring->data_offset;
    uint64_t head = __atomic_load_n(&opened->ring->data_head, __ATOMIC_ACQUIRE);
    struct perf_layout layout = perf_layout_of(&opened->event.attr);
    struct perf_item item;
    for (uint64_t at = 0; at < head && perf_parse(&layout, data + at, head - at, &item);
         at += ((const struct perf_event_header *)(data + at))->size) {
        struct sample sample;
        if (item.type == PERF_RECORD_SAMPLE &&
            memory_sample_fill(&opened->event.attr, opened->event.access, &item, &sample) &&
            sample.address)
            return true;
    }
    return false;
}

static void make_slow_accesses(void) {
    volatile uint8_t *memory =
        mmap(NULL, WORKLOAD_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    /* Each step takes a new page, which defeats the prefetchers. */
    size_t at = 0;
    for (size_t i = 0; i < WORKLOAD_BYTES / 64; i++, at = (at + WORKLOAD_STEP) % WORKLOAD_BYTES)
        memory[at]++;
    munmap((void *)memory, WORKLOAD_BYTES);
}

bool memory_events_try(struct memory_events *found, GError **error) {
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct opened));
    g_array_set_clear_func(all, close_opened);
    if (!open_all(found, all, error))
        return false;
    int64_t deadline = g_get_monotonic_time() + PATIENCE_MICROSECONDS;
    do {
        make_slow_accesses();
        ARRAY_EACH(struct opened, opened, all) {
            if (opened->ring && holds_an_access(opened))
                return true;
        }
    } while (g_get_monotonic_time() < deadline);
    return fail_with(error, ERROR_UNAVAILABLE,
                     "the CPU's memory events open but sample no access; a VM must pass PEBS "
                     "through, and IBS needs Linux 6.1");
}
