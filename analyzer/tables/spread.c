#include "analyzer/tables/spread.h"

#include <math.h>

enum {
    ADDRESSES_MAX = 1 << 15, /* of samples, and again of hits */
    OUTLIERS_ONE_IN = 100,
    RUN_LENGTH = 20, /* samples are thinned by runs, or one of two threads could lose all its own */
};

/* Finds the value that more than half of the votes are for, if there is one. */
struct vote {
    int64_t value;
    size_t lead;
};

static void vote_for(struct vote *vote, int64_t value) {
    if (!vote->lead)
        vote->value = value;
    vote->lead += vote->value == value ? 1 : -1;
}

static int by_address(const void *left, const void *right) {
    const struct sighting *a = left, *b = right;
    return COMPARE(a->address, b->address) ?: COMPARE(a->burst, b->burst);
}

static void add(struct spread *spread, GArray *all, const struct entry *entry, uint64_t address,
                uint32_t burst, bool on_stack) {
    struct sighting sighting = {address - spread_offset(spread, entry), burst};
    g_array_append_val(all, sighting);
    spread->on_stack += on_stack;
    spread->in_global += entry->in_global;
}

static void add_samples(struct spread *spread, GArray *all, const struct cost_table *cost_table,
                        const GPtrArray *entries) {
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    bool are_fair = cost_table->recording->run.source == SOURCE_SIM;
    size_t one_in = spread->samples / ADDRESSES_MAX + 1, seen = 0;
    struct vote stride = {0};
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = entries->pdata[i];
        LIST_EACH(index, entry->samples) {
            const struct sample *sample = cost_table_sample(cost_table, *index);
            if (sample->pid != spread->pid || seen++ / RUN_LENGTH % one_in)
                continue;
            g_hash_table_add(threads, GUINT_TO_POINTER(sample->tid));
            if (sample->stride)
                vote_for(&stride, sample->stride);
            if (sample->address)
                add(spread, all, entry, sample->address, are_fair ? *index + 1 : 0,
                    sample->flags & SAMPLE_ON_STACK);
        }
    }
    spread->threads = g_hash_table_size(threads);
    spread->stride = stride.value;
    spread->sampled = all->len;
}

static void add_hits(struct spread *spread, GArray *all, const struct cost_table *cost_table,
                     const GPtrArray *entries, size_t hits) {
    size_t one_in = hits / ADDRESSES_MAX + 1;
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = entries->pdata[i];
        LIST_EACH(index, entry->hits) {
            const struct hit *hit = cost_table_hit(cost_table, *index);
            uint32_t burst = (*index - hit->position) % G_MAXINT32 + 1;
            /* One that waited for its loop shows the same first elements each time. */
            if (hit->address && hit->pid == spread->pid && !(hit->flags & HIT_WAITED) &&
                (burst * 2654435761U >> 8) % one_in == 0)
                add(spread, all, entry, hit->address, burst, hit->flags & HIT_ON_STACK);
        }
    }
    spread->traced = all->len - spread->sampled;
}

struct spread spread_of(const struct cost_table *cost_table, const GPtrArray *entries,
                        bool of_objects) {
    struct spread spread = {.of_objects = of_objects};
    struct vote pid = {0};
    size_t hits = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = entries->pdata[i];
        spread.samples += entry->samples.count;
        hits += entry->hits.count;
        for (size_t k = 0; k < entry->samples.count; k += entry->samples.count / ADDRESSES_MAX + 1)
            vote_for(&pid, cost_table_sample(cost_table, entry->samples.items[k])->pid);
        if (entry->hits.count && !pid.lead)
            vote_for(&pid, cost_table_hit(cost_table, entry->hits.items[0])->pid);
    }
    spread.pid = (uint32_t)pid.value;
    GArray *all = g_array_new(false, false, sizeof(struct sighting));
    add_samples(&spread, all, cost_table, entries);
    add_hits(&spread, all, cost_table, entries, hits);
    g_array_sort(all, by_address);
    spread.all.count = all->len;
    spread.all.items = (void *)g_array_free(all, false);
    return spread;
}

void spread_clear(struct spread *spread) {
    g_clear_pointer(&spread->all.items, g_free);
}

double spread_span(const struct spread *spread) {
    size_t count = spread->all.count, trimmed = count / OUTLIERS_ONE_IN;
    if (count < 2)
        return count ? 0 : NAN;
    double inner = (double)(spread->all.items[count - 1 - trimmed].address -
                            spread->all.items[trimmed].address);
    return inner * (double)(count - 1) / (double)(count - 1 - 2 * trimmed);
}

uint64_t spread_grid(const struct spread *spread) {
    int64_t distance = 0;
    LIST_EACH(sighting, spread->all)
        distance =
            greatest_divisor(distance, (int64_t)(sighting->address - spread->all.items->address));
    return (uint64_t)distance;
}
