#include "core/machine/speeds.h"

#include "core/machine/latency.h"

#include <math.h>

enum { TYPICAL_CYCLE = 330, TYPICAL_FAULT = 1000000, TYPICAL_WINDOW = 128, TYPICAL_OVERLAP = 10 };
/* Of a cache, what one loop's data can count on. Other cores use the last level too. */
static const double USABLE_L2 = 0.75, USABLE_LLC = 0.5, USABLE_LLC_BYTES_MAX = 32 << 20;

bool speeds_are_measured(const struct speeds *speeds) {
    bool all = speeds->cycle && speeds->fault && speeds->window;
    for (int i = 0; i < SPEED_SIZES; i++)
        for (int walk = 0; walk < WALK_COUNT; walk++)
            all &= speeds->at[i].of_walk[walk] != 0;
    return all;
}

double speeds_cycle(const struct speeds *speeds) {
    return (speeds->cycle ?: TYPICAL_CYCLE) / 1e3;
}

double speeds_fault(const struct speeds *speeds) {
    return (speeds->fault ?: TYPICAL_FAULT) / 1e3;
}

double speeds_atomic(const struct speeds *speeds) {
    return speeds->atomic ? speeds->atomic / 1e3 : CYCLES_ATOMIC * speeds_cycle(speeds);
}

double speeds_transfer(const struct speeds *speeds) {
    return speeds->transfer ? speeds->transfer / 1e3 : CYCLES_TRANSFER * speeds_cycle(speeds);
}

double speeds_window(const struct speeds *speeds) {
    return speeds->window ?: TYPICAL_WINDOW;
}

static uint32_t time_at(const struct line_times *times, enum walk_kind walk, bool of_page) {
    return !of_page              ? times->of_walk[walk]
           : walk == WALK_SERIAL ? times->serial_page
                                 : times->scattered_page;
}

/* Not a number if a time that it rests on is 0. */
static double measured(const struct speeds *speeds, enum walk_kind walk, bool of_page,
                       double bytes) {
    double place = fmin(log2(fmax(bytes / (double)speeds_size(0), 1)) / 2, SPEED_SIZES - 1);
    int below = (int)fmin(place, SPEED_SIZES - 2);
    double low = time_at(&speeds->at[below], walk, of_page) / 1e3,
           high = time_at(&speeds->at[below + 1], walk, of_page) / 1e3;
    if (!(low > 0 && high > 0))
        return NAN;
    return of_page ? low + (high - low) * (place - below) : low * pow(high / low, place - below);
}

static double missing(double capacity, double wanted) {
    return wanted > capacity ? 1 - capacity / wanted : 0;
}

static double assumed_line(const struct geometry *geometry, enum walk_kind walk, double bytes) {
    static const struct {
        double l2, llc, dram;
    } table[WALK_COUNT] = {
        {CYCLES_STREAM_L2, CYCLES_STREAM_LLC, CYCLES_STREAM_DRAM},
        {CYCLES_SKIPPING_L2, CYCLES_SKIPPING_LLC, CYCLES_SKIPPING_DRAM},
        {CYCLES_L2, CYCLES_LLC, CYCLES_DRAM},
        {CYCLES_L2, CYCLES_LLC, CYCLES_DRAM},
    };
    double llc = fmin((double)geometry->llc.size * USABLE_LLC, USABLE_LLC_BYTES_MAX);
    return (missing((double)geometry->l1.size, bytes) * table[walk].l2 +
            missing((double)geometry->l2.size * USABLE_L2, bytes) *
                (table[walk].llc - table[walk].l2) +
            missing(llc, bytes) * (table[walk].dram - table[walk].llc)) /
           (walk == WALK_SCATTERED ? TYPICAL_OVERLAP : 1);
}

double speeds_page(const struct speeds *speeds, const struct geometry *geometry,
                   enum walk_kind walk, double pages) {
    double bytes = pages * geometry->page_size, missed = missing((double)geometry->tlb.size, pages);
    walk = walk == WALK_SERIAL ? walk : WALK_SCATTERED;
    double saved = measured(speeds, walk, true, bytes);
    if (missed > 0 && !isnan(saved))
        return saved;
    return missed * CYCLES_PAGE_WALK * speeds_cycle(speeds) /
           (walk == WALK_SCATTERED ? TYPICAL_OVERLAP : 1);
}

double speeds_line(const struct speeds *speeds, const struct geometry *geometry,
                   enum walk_kind walk, double bytes) {
    if (!speeds_are_measured(speeds))
        return assumed_line(geometry, walk, bytes) * speeds_cycle(speeds);
    if (bytes <= (double)geometry->l1.size)
        return 0;
    /* A sweep's few page walks are left in its lines. */
    double paging = walk >= WALK_SCATTERED
                        ? speeds_page(speeds, geometry, walk, bytes / geometry->page_size)
                        : 0;
    double hit = walk == WALK_SERIAL || walk == WALK_SCATTERED ? measured(speeds, walk, false, 0)
                                                               : speeds_cycle(speeds);
    return fmax(measured(speeds, walk, false, bytes) - paging - hit, 0);
}

double speeds_bandwidth(const struct speeds *speeds, double bytes) {
    return 64e9 / measured(speeds, WALK_DENSE, false, bytes);
}

static double latency(const struct speeds *speeds, double bytes) {
    return measured(speeds, WALK_SERIAL, false, bytes);
}

/* Data of twice the cache's size misses half of the time. */
struct geometry speeds_usable_geometry(const struct speeds *speeds, struct geometry geometry) {
    enum { MEMORY_OVER_CACHE = 2 };
    double bytes = 4 * (double)geometry.l2.size, largest = (double)speeds_size(SPEED_SIZES - 1);
    if (!(latency(speeds, largest) >= MEMORY_OVER_CACHE * latency(speeds, bytes)))
        return geometry;
    double halfway = (latency(speeds, bytes) + latency(speeds, largest)) / 2;
    while (bytes < largest && latency(speeds, bytes) < halfway)
        bytes *= 1.1;
    geometry.llc.size = MIN(geometry.llc.size, (uint64_t)bytes / 2);
    return geometry;
}
