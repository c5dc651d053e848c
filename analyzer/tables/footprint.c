#include "analyzer/tables/footprint.h"

#include <math.h>
#include <stdlib.h>

enum {
    ADDRESSES_MAX = 1 << 15,
    REPEATS_TRUSTED = 10,
    SWEPT_PAGES_MIN = 16,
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

static int by_value(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

struct spread spread_of(const struct cost_table *cost_table, const GPtrArray *entries,
                        bool of_objects) {
    struct spread spread = {.of_objects = of_objects};
    struct vote pid = {0}, stride = {0};
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = entries->pdata[i];
        spread.samples += entry->samples.count;
        for (size_t k = 0; k < entry->samples.count; k += entry->samples.count / ADDRESSES_MAX + 1)
            vote_for(&pid, cost_table_sample(cost_table, entry->samples.items[k])->pid);
    }
    spread.pid = (uint32_t)pid.value;

    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    size_t one_in = spread.samples / ADDRESSES_MAX + 1, seen = 0;
    spread.addresses.items = g_new(uint64_t, spread.samples / one_in + RUN_LENGTH + 1);
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = entries->pdata[i];
        LIST_EACH(index, entry->samples) {
            const struct sample *sample = cost_table_sample(cost_table, *index);
            if (sample->pid != spread.pid || seen++ / RUN_LENGTH % one_in)
                continue;
            g_hash_table_add(threads, GUINT_TO_POINTER(sample->tid));
            if (sample->stride)
                vote_for(&stride, sample->stride);
            if (sample->address)
                spread.addresses.items[spread.addresses.count++] =
                    sample->address - spread_offset(&spread, entry);
        }
    }
    qsort(spread.addresses.items, spread.addresses.count, sizeof(uint64_t), by_value);
    spread.threads = g_hash_table_size(threads);
    spread.stride = stride.value;
    return spread;
}

void spread_clear(struct spread *spread) {
    g_clear_pointer(&spread->addresses.items, g_free);
}

struct distinct spread_distinct(const struct spread *spread, uint64_t block) {
    const uint64_t *addresses = spread->addresses.items;
    size_t seen = 0, once = 0, twice = 0;
    for (size_t first = 0, end = 0; first < spread->addresses.count; first = end, seen++) {
        while (end < spread->addresses.count && addresses[end] / block == addresses[first] / block)
            end++;
        once += end - first == 1;
        twice += end - first == 2;
    }
    double unseen = (double)once * ((double)once - 1) / (2 * ((double)twice + 1));
    return (struct distinct){(double)seen + unseen, seen, seen - once};
}

double spread_span(const struct spread *spread) {
    size_t count = spread->addresses.count, trimmed = count / OUTLIERS_ONE_IN;
    if (count < 2)
        return count ? 0 : NAN;
    double inner =
        (double)(spread->addresses.items[count - 1 - trimmed] - spread->addresses.items[trimmed]);
    return inner * (double)(count - 1) / (double)(count - 1 - 2 * trimmed);
}

double spread_footprint(const struct spread *spread, const struct coverage *coverage,
                        const struct geometry *geometry) {
    if (spread->addresses.count < FOOTPRINT_ADDRESSES_MIN)
        return NAN;
    struct distinct blocks = spread_distinct(spread, coverage->block);
    struct distinct pages = spread_distinct(spread, geometry->page_size);
    double span = spread_span(spread) + (double)coverage->block;
    double by_blocks = blocks.estimate * coverage->lines_a_block * geometry->line_size;
    double by_pages = MIN(pages.estimate * geometry->page_size, span) * coverage->density;
    /* A sweep stalls most where it enters a page, so its samples repeat on few of its lines. */
    bool by_lines_is_low = coverage->sweeps
                               ? pages.seen >= SWEPT_PAGES_MIN
                               : blocks.repeated < REPEATS_TRUSTED && blocks.seen > REPEATS_TRUSTED;
    double seen = (double)blocks.seen * coverage->lines_a_block * geometry->line_size;
    if (coverage->sweeps && by_lines_is_low)
        return MAX(by_pages, seen);
    return MAX(seen, MIN(by_lines_is_low ? MAX(by_pages, by_blocks) : by_blocks, span));
}
