/* How fast one core of a machine reaches data of each size, as measured there. */
#pragma once
#include "core/machine/geometry.h"

enum { SPEED_SIZES = 8 };

/* In picoseconds. All are 0 if the machine was not measured. */
struct speeds {
    uint32_t cycle;
    uint32_t fault;                /* the first touch of a page */
    uint32_t latency[SPEED_SIZES]; /* of a load that waits for the last, its page walk included */
    uint32_t line[SPEED_SIZES];    /* for each 64 bytes of a sweep */
};

/* From 16 KB to 256 MB. */
static inline uint64_t speeds_size(int index) {
    return (uint64_t)16384 << 2 * index;
}

bool speeds_are_measured(const struct speeds *speeds);
/* The measured ones, or else those of a typical server. */
const struct speeds *speeds_or_typical(const struct speeds *speeds);

/* For data of this many bytes: in nanoseconds, and in bytes a second. */
double speeds_latency(const struct speeds *speeds, double bytes);
double speeds_bandwidth(const struct speeds *speeds, double bytes);
/* The geometry with as much of its last-level cache as one core was found to get. A virtual machine
 * is told of the whole cache, which it shares with others. */
struct geometry speeds_usable_geometry(const struct speeds *speeds, struct geometry geometry);
