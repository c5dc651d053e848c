#include "probe/watch/mixer.h"

#include "core/base/list.h"

enum {
    POOLS = 127,
    ORDERED_HITS_MIN = 8,
    HITS_A_TURN = 8, /* at least, in a burst that counts as going one way */
    SETTLED_POSITION = 4,
    POOL_HITS = 128,
    POOL_HITS_MIN = 48, /* fewer would be an anagram, and lose their addresses */
};

struct mixer {
    struct record_sink sink;
    uint64_t line_size, page_size;
    GArray *pools[POOLS]; /* each of one instruction in one process */
};

struct mixer *mixer_new(struct record_sink sink, const struct geometry *geometry) {
    struct mixer *mixer = g_new0(struct mixer, 1);
    mixer->sink = sink;
    mixer->line_size = geometry->line_size;
    mixer->page_size = geometry->page_size;
    return mixer;
}

static void put(const struct mixer *mixer, const struct hit *hit) {
    mixer->sink.put(mixer->sink.context, &(struct record){RECORD_HIT, .hit = *hit});
}

/* Times stay in their places. A thread's id would tell which hits belong together. */
static void empty(const struct mixer *mixer, GArray *pool) {
    struct hit *hits = (void *)pool->data;
    bool has_one_thread = true;
    for (guint i = 0; i < pool->len; i++)
        has_one_thread &= hits[i].tid == hits->tid;
    for (guint i = 0; i < pool->len; i++) {
        guint other = g_random_int_range((gint32)i, (gint32)pool->len);
        struct hit picked = hits[other];
        picked.time = hits[i].time;
        hits[i].time = hits[other].time;
        hits[other] = hits[i];
        picked.tid = has_one_thread ? picked.tid : 0;
        picked.address = pool->len >= POOL_HITS_MIN ? picked.address : 0;
        put(mixer, &picked);
    }
    g_array_set_size(pool, 0);
}

void mixer_free(struct mixer *mixer) {
    for (size_t i = 0; i < POOLS; i++) {
        if (!mixer->pools[i])
            continue;
        empty(mixer, mixer->pools[i]);
        g_array_unref(mixer->pools[i]);
    }
    g_free(mixer);
}

static bool goes_one_way(const struct hit *hits, size_t count) {
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < count; i++) {
        rises += hits[i].address > hits[i - 1].address;
        falls += hits[i].address < hits[i - 1].address;
    }
    return count >= ORDERED_HITS_MIN && MIN(rises, falls) * HITS_A_TURN < count;
}

/* How many of the hits lie in the same block as this address. */
static int hits_near(const struct hit *hits, size_t count, uint64_t address, uint64_t block) {
    int near = 0;
    for (size_t i = 0; i < count; i++)
        near += (hits[i].address ^ address) < block;
    return near;
}

void mixer_add(struct mixer *mixer, struct hit *hits, size_t count) {
    for (size_t i = SETTLED_POSITION; i < count; i++)
        hits[i].flags |=
            HIT_SETTLED |
            (hits_near(hits, i, hits[i].address, mixer->line_size) ? HIT_OLD_LINE : 0) |
            (hits_near(hits, i, hits[i].address, mixer->page_size) ? HIT_OLD_PAGE : 0);
    if (goes_one_way(hits, count)) {
        for (size_t i = 0; i < count; i++)
            put(mixer, &hits[i]);
        return;
    }
    GArray **pool = &mixer->pools[(hits->ip + hits->pid) % POOLS];
    if (!*pool)
        *pool = g_array_new(false, false, sizeof(struct hit));
    const struct hit *first = (const void *)(*pool)->data;
    if ((*pool)->len && (first->ip != hits->ip || first->pid != hits->pid))
        empty(mixer, *pool);
    size_t start = g_random_int_range(0, (gint32)count);
    for (size_t i = 0; i < count; i++) {
        struct hit hit = hits[i];
        hit.flags |= HIT_MIXED;
        hit.position = 0;
        /* A burst's own repeats say nothing of the data's size, and can no longer be told apart. So
         * each page keeps one address: the first from a random place on, going round. */
        for (size_t other = start; other != i; other = (other + 1) % count)
            if ((hits[other].address ^ hits[i].address) < mixer->page_size)
                hit.address = 0;
        g_array_append_val(*pool, hit);
    }
    if ((*pool)->len >= POOL_HITS)
        empty(mixer, *pool);
}
