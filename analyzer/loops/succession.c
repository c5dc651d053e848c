/* Three signs show a walk by address, and the strongest counts. A long walk's samples rise or fall.
 * A short one starts again between samples, but has gone equally far round each time. And the
 * simulator sees the very next access. */
#include "analyzer/loops/succession.h"

#include <math.h>

enum { STEPS_MIN = 20, VISITS_MAX = 1 << 15, RUN_LENGTH = 1024, NEAR_BYTES = 4096 };
/* Chance all but never lets n pairs of steps agree to this over the root of n. */
static const double CHANCE_AGREEMENT = 3;
/* Two gaps between samples count as equal if they differ by less than this part. */
static const double GAP_SLACK = 0.2;

struct visit {
    const struct sample *sample;
    uint64_t address;
};

static int by_thread_and_time(const void *left, const void *right) {
    const struct sample *a = ((const struct visit *)left)->sample,
                        *b = ((const struct visit *)right)->sample;
    return COMPARE(a->tid, b->tid) ?: COMPARE(a->time, b->time) ?: COMPARE(a, b);
}

/* Of too many samples, whole runs are kept, so that neighbours stay neighbours. */
static GArray *list_visits(const struct cost_table *cost_table, const GPtrArray *entries,
                           const struct spread *spread) {
    GArray *visits = g_array_new(false, false, sizeof(struct visit));
    size_t one_in = spread->samples / VISITS_MAX + 1;
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = entries->pdata[i];
        LIST_EACH(index, entry->samples) {
            const struct sample *sample = cost_table_sample(cost_table, *index);
            struct visit visit = {sample, sample->address - spread_offset(spread, entry)};
            if (sample->address && sample->pid == spread->pid && *index / RUN_LENGTH % one_in == 0)
                g_array_append_val(visits, visit);
        }
    }
    g_array_sort(visits, by_thread_and_time);
    return visits;
}

/* 1 if the addresses always rise or always fall, and 0 if they do each as often; or NAN. */
static double one_way_part(const struct visit *visits, size_t count) {
    double ups = 0, downs = 0;
    for (const struct visit *to = visits + 1; to < visits + count; to++) {
        bool same_thread = to[-1].sample->tid == to->sample->tid;
        ups += same_thread && to->address > to[-1].address;
        downs += same_thread && to->address < to[-1].address;
    }
    return ups + downs < STEPS_MIN ? NAN : fabs(ups - downs) / (ups + downs);
}

/* The addresses lie round a circle by rank, which closes the gaps between blocks of memory. */
static double angle_of(const struct spread *spread, uint64_t address) {
    size_t low = 0, high = spread->all.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (spread->all.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return 2 * G_PI * (double)low / (double)spread->all.count;
}

/* How well each step round the circle repeats the one before it. Only neighbours are compared, as a
 * loop's pace drifts. Steps also agree by staying in one region, which shows no order. */
static double even_pace_part(const struct visit *visits, size_t count,
                             const struct spread *spread) {
    double repeats = 0, stays = 0, pairs = 0;
    for (const struct visit *last = visits + 2; last < visits + count; last++) {
        double gap = (double)(last->sample->time - last[-1].sample->time);
        double gap_before = (double)(last[-1].sample->time - last[-2].sample->time);
        if (last[-2].sample->tid != last->sample->tid || fabs(gap - gap_before) > GAP_SLACK * gap)
            continue;
        double middle = angle_of(spread, last[-1].address);
        double step = angle_of(spread, last->address) - middle;
        repeats += cos(step - (middle - angle_of(spread, last[-2].address)));
        stays += cos(step);
        pairs++;
    }
    double excess = repeats - fmax(stays, 0);
    return excess > CHANCE_AGREEMENT * sqrt(pairs) ? sqrt(excess / pairs) : 0;
}

static double steady_part(GArray *visits) {
    double steady = 0;
    ARRAY_EACH(const struct visit, visit, visits) {
        int32_t stride = visit->sample->stride;
        steady += stride && -NEAR_BYTES < stride && stride < NEAR_BYTES;
    }
    return steady / visits->len;
}

double succession_in_order(const struct cost_table *cost_table, const GPtrArray *entries,
                           const struct spread *spread) {
    g_autoptr(GArray) visits = list_visits(cost_table, entries, spread);
    const struct visit *first = (const struct visit *)visits->data;
    double one_way = visits->len > STEPS_MIN ? one_way_part(first, visits->len) : NAN;
    if (isnan(one_way))
        return NAN;
    double sign = fmax(one_way, even_pace_part(first, visits->len, spread));
    return (1 + fmin(fmax(sign, steady_part(visits)), 1)) / 2;
}
