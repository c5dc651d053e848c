#include "probe/watch/transfers.h"

#include "core/base/list.h"

struct watch_hit {
    uint64_t time;
    uint32_t touch, cpu;
};

struct transfer_counter {
    uint32_t line_size;
    GArray *touches, *hits;
    GHashTable *numbers; /* of the touches */
};

/* A cache line, or a byte that is imagined to have one to itself. */
struct copies {
    uint64_t holders; /* a bit for each CPU */
    bool written;
};

struct transfer_counter *transfer_counter_new(uint32_t line_size) {
    struct transfer_counter *transfers = g_new(struct transfer_counter, 1);
    *transfers = (struct transfer_counter){
        line_size, g_array_new(false, false, sizeof(struct touch)),
        g_array_new(false, false, sizeof(struct watch_hit)),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL)};
    return transfers;
}

void transfer_counter_free(struct transfer_counter *transfers) {
    g_array_unref(transfers->touches);
    g_array_unref(transfers->hits);
    g_hash_table_unref(transfers->numbers);
    g_free(transfers);
}

static uint32_t touch_number(struct transfer_counter *transfers, const struct touch *touch) {
    uint64_t identity[] = {touch->tid, touch->ip, touch->callers, touch->address};
    g_autoptr(GBytes) key = g_bytes_new(identity, sizeof identity);
    void *known;
    if (g_hash_table_lookup_extended(transfers->numbers, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_hash_table_insert(transfers->numbers, g_steal_pointer(&key),
                        GUINT_TO_POINTER(transfers->touches->len));
    return g_array_append_vals(transfers->touches, touch, 1)->len - 1;
}

void transfer_counter_add(struct transfer_counter *transfers, uint64_t time, uint32_t cpu,
                          const struct touch *touch) {
    struct watch_hit hit = {time, touch_number(transfers, touch), cpu};
    g_array_append_val(transfers->hits, hit);
}

static int compare_hits(const void *a, const void *b) {
    return COMPARE(((const struct watch_hit *)a)->time, ((const struct watch_hit *)b)->time);
}

/* A write takes it from all who hold it. A read takes it only if its last write was another CPU's,
 * so readers among themselves hand nothing over. */
static bool take(struct copies *copies, uint64_t cpu_bit, bool writes) {
    bool takes =
        writes ? copies->holders & ~cpu_bit : copies->written && !(copies->holders & cpu_bit);
    copies->holders = (writes ? 0 : copies->holders) | cpu_bit;
    copies->written |= writes;
    return takes;
}

static uint64_t replay(struct transfer_counter *transfers) {
    g_array_sort(transfers->hits, compare_hits);
    struct copies line = {0};
    g_autofree struct copies *bytes = g_new0(struct copies, transfers->line_size);
    g_autoptr(GPtrArray) cpus = g_ptr_array_new();
    uint64_t total = 0;
    ARRAY_EACH(struct watch_hit, hit, transfers->hits) {
        struct touch *touch = &g_array_index(transfers->touches, struct touch, hit->touch);
        guint cpu = cpus->len;
        if (!g_ptr_array_find(cpus, GUINT_TO_POINTER(hit->cpu), &cpu))
            g_ptr_array_add(cpus, GUINT_TO_POINTER(hit->cpu));
        uint64_t bit = 1ULL << cpu % 64, first = touch->address % transfers->line_size;
        bool writes = touch->access & ACCESS_WRITE, takes = take(&line, bit, writes),
             takes_bytes = false;
        for (uint64_t at = first; at < MIN(first + touch->size, transfers->line_size); at++)
            takes_bytes |= take(&bytes[at], bit, writes);
        touch->count++;
        touch->transfers += takes;
        touch->avoidable += takes && !takes_bytes;
        total += takes;
    }
    return total;
}

uint64_t transfer_counter_put(struct transfer_counter *transfers, struct burst burst,
                              uint32_t burst_number, struct record_sink sink) {
    burst.transfers = replay(transfers);
    sink.put(sink.context, &(struct record){RECORD_BURST, .burst = burst});
    ARRAY_EACH(struct touch, touch, transfers->touches) {
        touch->burst = burst_number;
        sink.put(sink.context, &(struct record){RECORD_TOUCH, .touch = *touch});
    }
    return burst.transfers;
}
