#include "probe/live/cpu_rings.h"

#include "probe/live/perf_open.h"

#include <errno.h>
#include <unistd.h>

enum {
    RING_BYTES_MIN = 32 << 10,
    RING_BYTES_USUAL = 128 << 10, /* gone below only for want of locked memory */
    RING_BYTES_MAX = 4 << 20,
    ALL_RINGS_BYTES = 16 << 20,
};

void cpu_rings_free(struct cpu_rings *set) {
    rings_free(set->rings);
    for (size_t i = 0; i < set->count; i++)
        close(set->owners[i].fd);
    g_free(set->owners);
    g_free(set);
}

/* NULL with the error unset means that the rings are too large. */
static struct cpu_rings *open_sized(const int *cpus, size_t count, size_t size, rings_parse parse,
                                    void *context, GError **error) {
    SCOPED(cpu_rings) set = g_new(struct cpu_rings, 1);
    *set = (struct cpu_rings){rings_new(parse, context), g_new(GPollFD, count), 0};
    struct perf_event_attr attr = perf_dummy_event();
    attr.watermark = true;
    attr.wakeup_watermark = size / 4;
    while (set->count < count) {
        int fd = perf_open(&attr, 0, cpus[set->count], -1);
        if (fd < 0) {
            perf_open_refusal(errno, 0, error);
            return NULL;
        }
        set->owners[set->count++] = (GPollFD){.fd = fd, .events = G_IO_IN};
        if (!rings_add(set->rings, fd, size))
            return NULL;
    }
    return g_steal_pointer(&set);
}

static size_t wanted_size(size_t cpu_count, size_t bytes) {
    size_t most = MIN(ALL_RINGS_BYTES / cpu_count, bytes);
    size_t size = RING_BYTES_MAX;
    while (size > RING_BYTES_USUAL && size > most)
        size /= 2;
    return size;
}

struct cpu_rings *cpu_rings_open(const GArray *cpus, size_t bytes, rings_parse parse, void *context,
                                 GError **error) {
    const int *numbers = &g_array_index(cpus, int, 0);
    GError *cause = NULL;
    for (size_t size = wanted_size(cpus->len, bytes); size >= RING_BYTES_MIN; size /= 2) {
        /* One more is held meanwhile, to leave locked memory for the rings of watchpoints. */
        SCOPED(cpu_rings) spare = open_sized(numbers, 1, size, parse, context, &cause);
        struct cpu_rings *set =
            spare ? open_sized(numbers, cpus->len, size, parse, context, &cause) : NULL;
        if (cause)
            g_propagate_error(error, cause);
        if (set || cause)
            return set;
    }
    (void)fail_with(error, ERROR_UNAVAILABLE,
                    "too little locked memory for the sample buffers; raise ulimit -l");
    return NULL;
}
