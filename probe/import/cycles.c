#include "probe/import/cycles.h"

#include "core/base/list.h"
#include "core/recording/records.h"
#include "probe/target/clock.h"

/* In cycles a nanosecond. The usual one serves where too few samples follow each other. */
static const double SLOWEST = 0.2, USUAL = 3, FASTEST = 8;

static int by_value(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* A thread that slept between two samples seems slow, so this is the upper quartile. */
static double cycles_a_nanosecond(const GArray *samples) {
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) speeds = g_array_new(false, false, sizeof(double));
    ARRAY_EACH(struct sample, sample, samples) {
        const struct sample *before = g_hash_table_lookup(latest, GUINT_TO_POINTER(sample->tid));
        double speed = before && sample->time > before->time
                           ? (double)sample->weight / (double)(sample->time - before->time)
                           : 0;
        if (speed >= SLOWEST && speed <= FASTEST)
            g_array_append_val(speeds, speed);
        g_hash_table_insert(latest, GUINT_TO_POINTER(sample->tid), sample);
    }
    g_array_sort(speeds, by_value);
    return speeds->len ? g_array_index(speeds, double, (size_t)speeds->len * 3 / 4) : USUAL;
}

uint32_t cycles_to_time(GArray *samples) {
    double speed = cycles_a_nanosecond(samples), total = 0;
    ARRAY_EACH(struct sample, sample, samples) {
        sample->weight = (uint64_t)MAX((double)sample->weight / speed, 1);
        total += (double)sample->weight;
    }
    return (uint32_t)MAX((double)NS_IN_SECOND * samples->len / total, 1);
}
