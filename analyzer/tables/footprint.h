/* Estimates how much memory was touched, from some of the addresses. */
#pragma once
#include "analyzer/tables/spread.h"

struct amount {
    double value, low, high;
};

/* How an access pattern covers the memory that it ranges over. */
struct coverage {
    uint64_t block; /* the addresses within one such block count as one */
    double spacing; /* the fewest bytes from one touched block to the next */
    /* Touched for each block; fewer if its neighbours are touched too, and share some. */
    double lines_alone, lines_if_full;
    bool sweeps;
};

/* Each is NAN if there are too few addresses. */
struct footprint {
    struct amount bytes;
    double pages;
    /* Where some lines are used far more than the rest: their bytes, and their part of the
     * accesses. Else both are 0. */
    double hot_bytes, hot_part;
};

struct footprint footprint_of(const struct spread *spread, const struct coverage *coverage,
                              const struct geometry *geometry);
