#include "analyzer/loops/steps.h"

#include <math.h>

enum { STEPS_MIN = 24, NEAR_ELEMENTS = 8, NEAR_BYTES = 1024 };
static const double STEADY = 0.75;

struct tally {
    double steps, ups, downs;
    double settled, old_lines, old_pages;
    int64_t stride, lead; /* Boyer and Moore's vote */
    double at_stride;
};

static void tally_step(struct tally *tally, int64_t step, int64_t near) {
    tally->steps++;
    tally->ups += step > 0 && step <= near;
    tally->downs += step < 0 && step >= -near;
    tally->stride = tally->lead ? tally->stride : step;
    tally->lead += step == tally->stride ? 1 : -1;
}

static void tally_entry(struct tally *tally, const struct cost_table *cost_table,
                        const struct entry *entry, int64_t near, bool is_second_pass) {
    LIST_EACH(index, entry->hits) {
        const struct hit *hit = cost_table_hit(cost_table, *index);
        bool follows = hit->position && index != entry->hits.items && index[-1] + 1 == *index;
        int64_t step = follows ? (int64_t)(hit->address - hit[-1].address) : 0;
        if (is_second_pass) {
            tally->at_stride += follows && step == tally->stride;
            continue;
        }
        if (follows)
            tally_step(tally, step, near);
        /* A burst too short to judge is mixed whichever way it went. */
        tally->steps += hit->flags & HIT_MIXED && hit->flags & HIT_SETTLED;
        tally->settled += !!(hit->flags & HIT_SETTLED);
        tally->old_lines += !!(hit->flags & HIT_OLD_LINE);
        tally->old_pages += !!(hit->flags & HIT_OLD_PAGE);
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
