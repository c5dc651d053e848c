#include "analyzer/loops/steps.h"

#include <math.h>

enum { STEPS_MIN = 24, NEAR_ELEMENTS = 8, NEAR_BYTES = 1024, SETTLED_POSITION = 4 };
static const double STEADY = 0.85;

struct tally {
    double steps, ups, downs;
    double settled, old_lines, old_pages;
    int64_t stride, lead; /* Boyer and Moore's vote */
    double at_stride;
};

/* The hit before it in its burst, if that is the same entry's. */
static const struct hit *hit_before(const struct cost_table *cost_table, const struct entry *entry,
                                    size_t k, size_t back) {
    const struct hit *hit = cost_table_hit(cost_table, entry->hits.items[k]);
    return back <= k && back <= hit->position &&
                   entry->hits.items[k - back] + back == entry->hits.items[k]
               ? hit - back
               : NULL;
}

static void tally_reuse(struct tally *tally, const struct cost_table *cost_table,
                        const struct entry *entry, size_t k) {
    const struct geometry *geometry = &cost_table->recording->run.geometry;
    const struct hit *hit = cost_table_hit(cost_table, entry->hits.items[k]), *before;
    bool old_line = false, old_page = false;
    if (hit->position < SETTLED_POSITION)
        return;
    for (size_t back = 1; (before = hit_before(cost_table, entry, k, back)); back++) {
        old_line |= (before->address ^ hit->address) < geometry->line_size;
        old_page |= (before->address ^ hit->address) < geometry->page_size;
    }
    tally->settled++;
    tally->old_lines += old_line;
    tally->old_pages += old_page;
}

static void tally_entry(struct tally *tally, const struct cost_table *cost_table,
                        const struct entry *entry, int64_t near, bool is_second_pass) {
    for (size_t k = 0; k < entry->hits.count; k++) {
        const struct hit *before = hit_before(cost_table, entry, k, 1);
        if (!before)
            continue;
        /* Addresses that were left out lie close together, in no order. */
        int64_t step = before[1].address && before->address
                           ? (int64_t)(before[1].address - before->address)
                           : 0;
        if (is_second_pass) {
            tally->at_stride += step == tally->stride;
            continue;
        }
        tally->steps++;
        tally->ups += step > 0 && step <= near;
        tally->downs += step < 0 && step >= -near;
        tally->stride = tally->lead ? tally->stride : step;
        tally->lead += step == tally->stride ? 1 : -1;
        tally_reuse(tally, cost_table, entry, k);
    }
}

struct steps steps_of(const struct cost_table *cost_table, const GPtrArray *entries,
                      uint64_t element_size) {
    struct tally tally = {0};
    for (int pass = 0; pass < 2; pass++)
        for (guint i = 0; i < entries->len; i++)
            tally_entry(&tally, cost_table, entries->pdata[i],
                        (int64_t)MAX(NEAR_ELEMENTS * element_size, NEAR_BYTES), pass);
    if (tally.steps < STEPS_MIN)
        return (struct steps){0, NAN, NAN, NAN};
    return (struct steps){tally.at_stride >= STEADY * tally.steps ? tally.stride : 0,
                          fabs(tally.ups - tally.downs) / tally.steps,
                          tally.old_lines / tally.settled, tally.old_pages / tally.settled};
}
