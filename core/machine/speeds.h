/* How fast one core of a machine reaches data of each size: as measured there, or else as its
 * caches' sizes and the latency table imply. */
#pragma once
#include "core/machine/geometry.h"

enum walk_kind {
    WALK_DENSE,     /* line after line, which the prefetcher follows */
    WALK_SKIPPING,  /* in order, but past whole lines */
    WALK_SCATTERED, /* anywhere, with several misses under way at once */
    WALK_SERIAL,    /* anywhere, and each access waits for the last */
    WALK_COUNT,
};

enum { SPEED_SIZES = 8 };

/* For each line of data of one size, page walks included. */
struct line_times {
    uint32_t of_walk[WALK_COUNT];
    /* What huge pages save a load in so many bytes of pages; 0 if the machine gives none. */
    uint32_t scattered_page, serial_page;
};

/* In picoseconds. All are 0 if the machine was not measured. */
struct speeds {
    uint32_t cycle;
    uint32_t fault;      /* the first touch of a page */
    uint32_t huge_fault; /* likewise, for as many bytes of a huge page; 0 if there are none */
    uint32_t atomic;     /* an atomic addition */
    uint32_t transfer;   /* what it takes more where two cores contend; 0 if no two ran at once */
    uint32_t window;     /* instructions that the core looks past a miss for the next */
    struct line_times at[SPEED_SIZES];
};

/* From 16 KB to 256 MB. */
static inline uint64_t speeds_size(int index) {
    return (uint64_t)16384 << 2 * index;
}

bool speeds_are_measured(const struct speeds *speeds);

/* In nanoseconds, as are the rest. */
double speeds_cycle(const struct speeds *speeds);
double speeds_fault(const struct speeds *speeds);
double speeds_atomic(const struct speeds *speeds);
double speeds_transfer(const struct speeds *speeds);
double speeds_window(const struct speeds *speeds);

/* What a line takes beyond an L1 hit, in data of this many bytes. */
double speeds_line(const struct speeds *speeds, const struct geometry *geometry,
                   enum walk_kind walk, double bytes);
/* What entering one of this many pages takes, and huge pages would save. */
double speeds_page(const struct speeds *speeds, const struct geometry *geometry,
                   enum walk_kind walk, double pages);

/* Bytes a second in a sweep; NAN if the machine was not measured. */
double speeds_bandwidth(const struct speeds *speeds, double bytes);
/* The geometry with as much of its last-level cache as one core was found to get. A virtual machine
 * is told of the whole cache, which it shares with others. */
struct geometry speeds_usable_geometry(const struct speeds *speeds, struct geometry geometry);
