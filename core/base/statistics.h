/* Summaries of noisy timings. They assume no distribution, and an outlier does not move them. */
#pragma once
#include <stddef.h>

/* No 95% interval exists for fewer values than this; their whole range is given instead. */
enum { INTERVAL_MIN_VALUES = 6 };

/* A median, and bounds that hold the true median with at least 95% confidence. */
struct interval {
    double value, low, high;
};

/* With no values, each of these yields NAN. */
double statistics_median(const double *values, size_t count);
struct interval statistics_interval(const double *values, size_t count);
/* Of before[i] / after[i], for timings taken in pairs: above 1 when `after` is faster. */
struct interval statistics_ratio(const double *before, const double *after, size_t count);
