#include "core/base/statistics.h"

#include "core/base/list.h"

#include <math.h>
#include <stdlib.h>

static const double TAIL = 0.025;

static int compare_values(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* How many values may be dropped from each end. The number that fall below the true median is
 * binomial, so this is the most whose probability stays within one tail. */
static size_t droppable(size_t count) {
    double log_probability = -(double)count * M_LN2;
    double tail = exp(log_probability);
    for (size_t dropped = 0;; dropped++) {
        log_probability += log((double)(count - dropped) / (double)(dropped + 1));
        tail += exp(log_probability);
        if (tail > TAIL)
            return dropped;
    }
}

struct interval statistics_interval(const double *values, size_t count) {
    if (count == 0)
        return (struct interval){NAN, NAN, NAN};
    g_autofree double *sorted = g_memdup2(values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_values);
    size_t dropped = droppable(count);
    return (struct interval){
        .value = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
        .low = sorted[dropped],
        .high = sorted[count - 1 - dropped],
    };
}

double statistics_median(const double *values, size_t count) {
    return statistics_interval(values, count).value;
}

struct interval statistics_ratio(const double *before, const double *after, size_t count) {
    g_autofree double *ratios = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        ratios[i] = before[i] / after[i];
    return statistics_interval(ratios, count);
}
