#include "probe/watch/transfers.h"

#include "core/base/list.h"

struct hit {
    uint64_t time;
    int touch;
};

struct transfer_counter {
    GArray *touches, *hits;
};

struct transfer_counter *transfer_counter_new(void) {
    struct transfer_counter *transfers = g_new(struct transfer_counter, 1);
    transfers->touches = g_array_new(false, false, sizeof(struct touch));
    transfers->hits = g_array_new(false, false, sizeof(struct hit));
    return transfers;
}

void transfer_counter_free(struct transfer_counter *transfers) {
    g_array_unref(transfers->touches);
    g_array_unref(transfers->hits);
    g_free(transfers);
}

static int touch_number(struct transfer_counter *transfers, const struct touch *touch) {
    int number = 0;
    ARRAY_EACH(struct touch, known, transfers->touches) {
        if (known->tid == touch->tid && known->ip == touch->ip &&
            known->callers == touch->callers && known->address == touch->address)
            return number;
        number++;
    }
    g_array_append_vals(transfers->touches, touch, 1);
    return number;
}

void transfer_counter_add(struct transfer_counter *transfers, uint64_t time,
                          const struct touch *touch) {
    struct hit hit = {time, touch_number(transfers, touch)};
    g_array_append_val(transfers->hits, hit);
}

static int compare_hits(const void *a, const void *b) {
    return COMPARE(((const struct hit *)a)->time, ((const struct hit *)b)->time);
}

/* A write takes the line from all who hold it. A read takes it only if its last write was another
 * thread's, so readers among themselves hand nothing over. */
static uint64_t replay(struct transfer_counter *transfers) {
    g_array_sort(transfers->hits, compare_hits);
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    bool written = false;
    uint64_t total = 0;
    ARRAY_EACH(struct hit, hit, transfers->hits) {
        struct touch *touch = &g_array_index(transfers->touches, struct touch, hit->touch);
        void *thread = GUINT_TO_POINTER(touch->tid);
        bool writes = touch->access & ACCESS_WRITE;
        bool held = g_hash_table_contains(holders, thread);
        bool others_hold = g_hash_table_size(holders) > held;
        bool takes = writes ? others_hold : written && !held;
        if (writes)
            g_hash_table_remove_all(holders);
        g_hash_table_add(holders, thread);
        written |= writes;
        touch->count++;
        touch->transfers += takes;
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
