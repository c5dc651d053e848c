#include "core/machine/speeds.h"

#include <math.h>

static const struct speeds TYPICAL = {
    .cycle = 330,
    .fault = 1000000,
    .latency = {1500, 3500, 4500, 10000, 20000, 40000, 90000, 115000},
    .line = {700, 1000, 1000, 1500, 2500, 3000, 4500, 5000},
};

bool speeds_are_measured(const struct speeds *speeds) {
    bool all = speeds->cycle && speeds->fault;
    for (int i = 0; i < SPEED_SIZES; i++)
        all &= speeds->latency[i] && speeds->line[i];
    return all;
}

const struct speeds *speeds_or_typical(const struct speeds *speeds) {
    return speeds_are_measured(speeds) ? speeds : &TYPICAL;
}

static double nanoseconds_at(const uint32_t *picoseconds, double bytes) {
    double place = fmin(log2(fmax(bytes / (double)speeds_size(0), 1)) / 2, SPEED_SIZES - 1);
    int below = (int)fmin(place, SPEED_SIZES - 2);
    return picoseconds[below] *
           pow((double)picoseconds[below + 1] / picoseconds[below], place - below) / 1e3;
}

double speeds_latency(const struct speeds *speeds, double bytes) {
    return nanoseconds_at(speeds->latency, bytes);
}

double speeds_bandwidth(const struct speeds *speeds, double bytes) {
    return 64e9 / nanoseconds_at(speeds->line, bytes);
}

/* Data of twice the cache's size misses half of the time. */
struct geometry speeds_usable_geometry(const struct speeds *speeds, struct geometry geometry) {
    enum { MEMORY_OVER_CACHE = 2 };
    double bytes = 4 * (double)geometry.l2.size, largest = (double)speeds_size(SPEED_SIZES - 1);
    if (!speeds_are_measured(speeds) ||
        speeds_latency(speeds, largest) < MEMORY_OVER_CACHE * speeds_latency(speeds, bytes))
        return geometry;
    double halfway = (speeds_latency(speeds, bytes) + speeds_latency(speeds, largest)) / 2;
    while (bytes < largest && speeds_latency(speeds, bytes) < halfway)
        bytes *= 1.1;
    geometry.llc.size = MIN(geometry.llc.size, (uint64_t)bytes / 2);
    return geometry;
}
