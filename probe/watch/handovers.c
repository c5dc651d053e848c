#include "probe/watch/handovers.h"

#include "core/base/list.h"

struct hit {
    uint64_t time;
    int touch;
};

struct handovers {
    GArray *touches, *hits;
};

struct handovers *handovers_new(void) {
    struct handovers *handovers = g_new(struct handovers, 1);
    handovers->touches = g_array_new(false, false, sizeof(struct touch));
    handovers->hits = g_array_new(false, false, sizeof(struct hit));
    return handovers;
}

void handovers_free(struct handovers *handovers) {
    g_array_unref(handovers->touches);
    g_array_unref(handovers->hits);
    g_free(handovers);
}

static int touch_number(struct handovers *handovers, const struct touch *touch) {
    int number = 0;
    ARRAY_EACH(struct touch, known, handovers->touches) {
        if (known->tid == touch->tid && known->ip == touch->ip &&
            known->callers == touch->callers && known->address == touch->address)
            return number;
        number++;
    }
    g_array_append_vals(handovers->touches, touch, 1);
    return number;
}

void handovers_add(struct handovers *handovers, uint64_t time, const struct touch *touch) {
    struct hit hit = {time, touch_number(handovers, touch)};
    g_array_append_val(handovers->hits, hit);
}

static int compare_hits(const void *a, const void *b) {
    return COMPARE(((const struct hit *)a)->time, ((const struct hit *)b)->time);
}

/* A write takes the line from all who hold it. A read takes it only if its last write was another
 * thread's, so readers among themselves hand nothing over. */
static uint64_t replay(struct handovers *handovers) {
    g_array_sort(handovers->hits, compare_hits);
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    bool written = false;
    uint64_t total = 0;
    ARRAY_EACH(struct hit, hit, handovers->hits) {
        struct touch *touch = &g_array_index(handovers->touches, struct touch, hit->touch);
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
        touch->handovers += takes;
        total += takes;
    }
    return total;
}

uint64_t handovers_put(struct handovers *handovers, struct burst burst, uint32_t burst_number,
                       struct record_sink sink) {
    burst.handovers = replay(handovers);
    sink.put(sink.context, &(struct record){RECORD_BURST, .burst = burst});
    ARRAY_EACH(struct touch, touch, handovers->touches) {
        touch->burst = burst_number;
        sink.put(sink.context, &(struct record){RECORD_TOUCH, .touch = *touch});
    }
    return burst.handovers;
}
