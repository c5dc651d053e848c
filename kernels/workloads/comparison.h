/* Times layouts against each other. They take turns, so that a change in the machine's load falls
 * on all alike. */
#pragma once
#include "core/base/statistics.h"
#include "kernels/workloads/kernels.h"

struct trial {
    const struct kernel *kernel;
    const struct kernel_layout *only; /* NULL for every layout */
    enum simd simd;
    size_t count;
    double seconds; /* for each layout */
};

struct layout_timing {
    const struct kernel_layout *layout;
    enum simd simd;
    uint64_t checksum;           /* after one pass */
    struct interval nanoseconds; /* for each visit to an element */
    struct interval speedup;     /* over the first layout timed */
};

struct comparison {
    size_t count;
    struct layout_timing timings[KERNEL_MAX_LAYOUTS];
};

/* Fails if the layouts' checksums differ. */
bool comparison_run(const struct trial *trial, struct comparison *comparison, GError **error);

/* The SoA particle update against the C library's routines, on one thread. Rates are in bytes read
 * plus bytes written, a second. */
struct bandwidth {
    struct interval update, copy, scan;
    struct interval slowdown; /* the better of memcpy and memchr, over the update */
};

/* Each of the three goes through this many bytes. */
bool bandwidth_measure(size_t bytes, enum simd simd, struct bandwidth *bandwidth, GError **error);
