#include "probe/live/rings.h"

#include <sys/mman.h>
#include <unistd.h>

enum { PARTS_HANDED_BACK = 16 };

struct ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    uint64_t next;       /* where the record after `item` starts */
    uint64_t head, tail; /* as last read and written: their line is the kernel's too */
    struct perf_item item;
    uint8_t *joined; /* a copy of a record that wraps round the end */
};

struct rings {
    rings_parse parse;
    void *context;
    GPtrArray *all;
    GPtrArray *ready; /* those with an item: a heap, the earliest first */
    bool reading;     /* the first of `ready` has given its item out */
};

static void ring_free(void *data) {
    struct ring *ring = data;
    munmap(ring->control, ring->size + getpagesize());
    g_free(ring->joined);
    g_free(ring);
}

bool rings_parse_sample(void *layout, const void *record, size_t size, struct perf_item *item) {
    return perf_parse(layout, record, size, item) && item->type == PERF_RECORD_SAMPLE;
}

struct rings *rings_new(rings_parse parse, void *context) {
    struct rings *rings = g_new(struct rings, 1);
    *rings = (struct rings){.parse = parse,
                            .context = context,
                            .all = g_ptr_array_new_with_free_func(ring_free),
                            .ready = g_ptr_array_new()};
    return rings;
}

void rings_free(struct rings *rings) {
    g_ptr_array_unref(rings->ready);
    g_ptr_array_unref(rings->all);
    g_free(rings);
}

bool rings_add(struct rings *rings, int fd, size_t size) {
    uint8_t *base = mmap(NULL, size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED)
        return false;
    struct ring *ring = g_new(struct ring, 1);
    *ring = (struct ring){.control = (void *)base, .data = base + getpagesize(), .size = size};
    g_ptr_array_add(rings->all, ring);
    return true;
}

static const void *ring_record(struct ring *ring, size_t *size) {
    size_t offset = ring->next & (ring->size - 1);
    size_t to_end = ring->size - offset;
    *size = ((const struct perf_event_header *)(const void *)(ring->data + offset))->size;
    if (*size <= to_end)
        return ring->data + offset;
    ring->joined = g_realloc(ring->joined, *size);
    memcpy(ring->joined, ring->data + offset, to_end);
    memcpy(ring->joined + to_end, ring->data, *size - to_end);
    return ring->joined;
}

static bool hand_back(struct ring *ring) {
    if (ring->tail != ring->next)
        __atomic_store_n(&ring->control->data_tail, ring->tail = ring->next, __ATOMIC_RELEASE);
    return false;
}

/* Parses the next record, unless there is none or it is too late. */
static bool ring_advance(const struct rings *rings, struct ring *ring, uint64_t until) {
    for (;;) {
        if (ring->next - ring->tail >= ring->size / PARTS_HANDED_BACK)
            hand_back(ring);
        if (ring->next == ring->head)
            ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
        if (ring->next == ring->head)
            return hand_back(ring);
        size_t size;
        const void *record = ring_record(ring, &size);
        bool wanted = rings->parse(rings->context, record, size, &ring->item);
        if (wanted && ring->item.time > until)
            return hand_back(ring);
        ring->next += size;
        if (wanted)
            return true;
    }
}

static void sift_down(GPtrArray *ready, size_t place) {
    struct ring **heap = (struct ring **)ready->pdata;
    for (size_t child; (child = 2 * place + 1) < ready->len; place = child) {
        child += child + 1 < ready->len && heap[child + 1]->item.time < heap[child]->item.time;
        struct ring *parent = heap[place];
        if (parent->item.time <= heap[child]->item.time)
            return;
        heap[place] = heap[child];
        heap[child] = parent;
    }
}

static void gather(struct rings *rings, uint64_t until) {
    for (size_t i = 0; i < rings->all->len; i++)
        if (ring_advance(rings, rings->all->pdata[i], until))
            g_ptr_array_add(rings->ready, rings->all->pdata[i]);
    for (size_t place = rings->ready->len / 2; place--;)
        sift_down(rings->ready, place);
}

const struct perf_item *rings_next(struct rings *rings, uint64_t until) {
    GPtrArray *ready = rings->ready;
    if (!rings->reading)
        gather(rings, until);
    else if (!ring_advance(rings, ready->pdata[0], until))
        g_ptr_array_remove_index_fast(ready, 0);
    sift_down(ready, 0);
    rings->reading = ready->len;
    return ready->len ? &((struct ring *)ready->pdata[0])->item : NULL;
}
