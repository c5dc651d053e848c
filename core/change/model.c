#include "core/change/model.h"

#include "core/machine/latency.h"

#include <math.h>

enum {
    /* Instructions that a processor looks past a miss for the next one, in effect. */
    WINDOW_INSTRUCTIONS = 128,
    CALL_INSTRUCTIONS = 30,
};

/* Cycles for a line beyond what L1 takes, from L2, from the last level and from memory. */
struct level_costs {
    double l2, llc, dram;
};
static const struct level_costs LATENCY = {CYCLES_L2, CYCLES_LLC, CYCLES_DRAM};
static const struct level_costs DENSE = {CYCLES_STREAM_L2, CYCLES_STREAM_LLC, CYCLES_STREAM_DRAM};
static const struct level_costs SKIPPING = {CYCLES_SKIPPING_L2, CYCLES_SKIPPING_LLC,
                                            CYCLES_SKIPPING_DRAM};

/* Of a cache, what one loop's data can count on. Other cores use the last level too. */
static const double USABLE_L2 = 0.75, USABLE_LLC = 0.5;
/* An element's further lines are partly fetched while its first is awaited. */
static const double FURTHER_LINE_COST = 0.5;
/* A loop that samples blame is taken to wait at least this part of its time, whatever the model
 * makes of it. Assumed. */
static const double MIN_STALL_FRACTION = 0.1;

static double known(double value, double otherwise) {
    return isfinite(value) ? value : otherwise;
}

struct demand demand_of(const struct profile *profile, const struct loop *loop,
                        const struct stream *stream) {
    const struct geometry *geometry = &profile->run.geometry;
    struct demand demand = {.lines = known(stream->lines_per_element, 1), .new_pages = 1};
    LIST_EACH(other, loop->streams) {
        demand.footprint += known(other->footprint, 0);
        if (other == stream || !stream_is_ordered(other))
            demand.pages += known(other->pages, 0);
    }
    if (!stream_may_miss_tlb(profile, stream))
        demand.pages = 0;

    if (stream_is_ordered(stream)) {
        double step = MAX(stream_step(stream), stream->element_size);
        demand.walk = step >= (demand.lines + 1) * geometry->line_size ? WALK_SKIPPING : WALK_DENSE;
        demand.new_pages = MIN(1, step / geometry->page_size);
    } else {
        bool serial = stream->order == ORDER_CHASE || stream->order == ORDER_DEPENDENT;
        demand.walk = serial ? WALK_SERIAL : WALK_SCATTERED;
    }
    return demand;
}

static double missing(double capacity, double wanted) {
    return wanted > capacity ? 1 - capacity / wanted : 0;
}

static double line_cycles(const struct geometry *geometry, struct level_costs costs, double bytes) {
    return missing(geometry->l1.size, bytes) * costs.l2 +
           missing(geometry->l2.size * USABLE_L2, bytes) * (costs.llc - costs.l2) +
           missing(geometry->llc.size * USABLE_LLC, bytes) * (costs.dram - costs.llc);
}

static double iteration_instructions(const struct loop *loop) {
    return MAX(loop->instructions, 1) + (loop->calls || !loop->is_loop ? CALL_INSTRUCTIONS : 0);
}

double loop_overlap(const struct loop *loop, struct demand demand) {
    if (demand.walk == WALK_SERIAL)
        return 1;
    double iterations = MAX(1, WINDOW_INSTRUCTIONS / iteration_instructions(loop));
    return loop->prefetches ? OVERLAP_MAX : MIN(OVERLAP_MAX, iterations * MAX(demand.lines, 1));
}

double demand_cycles(const struct geometry *geometry, const struct loop *loop,
                     struct demand demand) {
    double walks = demand.new_pages * missing(geometry->tlb.size, demand.pages) * CYCLES_PAGE_WALK;
    if (demand.walk == WALK_DENSE || demand.walk == WALK_SKIPPING) {
        struct level_costs costs = demand.walk == WALK_DENSE ? DENSE : SKIPPING;
        return demand.lines * line_cycles(geometry, costs, demand.footprint) + walks;
    }
    double latency = line_cycles(geometry, LATENCY, demand.footprint);
    if (demand.walk == WALK_SERIAL)
        return latency * (1 + (MAX(demand.lines, 1) - 1) * FURTHER_LINE_COST) + walks;
    /* Lines on one page share its walk, so more of them put no more walks under way. */
    struct demand of_pages = demand;
    of_pages.lines = demand.new_pages;
    return demand.lines * latency / loop_overlap(loop, demand) +
           walks / loop_overlap(loop, of_pages);
}

bool demand_fits(const struct geometry *geometry, struct demand demand) {
    /* Only a chain of dependent loads feels the few cycles that L2 takes. */
    double near = demand.walk == WALK_SERIAL ? 4.0 * geometry->l1.size : geometry->l2.size;
    return demand.footprint <= near;
}

static double compute_cycles(const struct loop *loop) {
    return MAX(iteration_instructions(loop) / INSTRUCTIONS_PER_CYCLE, loop->carried_latency);
}

/* The part of a loop's time that it waits for memory. */
static double stall_fraction(const struct profile *profile, const struct loop *loop) {
    double stalls = 0;
    LIST_EACH(stream, loop->streams) {
        double each =
            stream->served_from == LEVEL_PEER
                ? CYCLES_TRANSFER
                : demand_cycles(&profile->run.geometry, loop, demand_of(profile, loop, stream));
        stalls += each * MAX(stream->elements_per_iteration, 1);
    }
    return fmax(stalls / (stalls + compute_cycles(loop)), MIN_STALL_FRACTION);
}

double model_memory_share(const struct profile *profile) {
    double stalls = 0, time = 0;
    LIST_EACH(loop, profile->loops) {
        stalls += loop->share;
        time += loop->share / stall_fraction(profile, loop);
    }
    return time > 0 ? stalls / time : MIN_STALL_FRACTION;
}

double runtime_fraction(const struct profile *profile, double share) {
    return share * known(profile->totals.memory_share, profile->totals.modelled_memory_share);
}

double loop_runtime_fraction(const struct profile *profile, const struct loop *loop) {
    if (isfinite(loop->run_share))
        return loop->run_share;
    return runtime_fraction(profile, loop->share) / stall_fraction(profile, loop);
}

double model_saving(const struct profile *profile, const struct loop *loop,
                    const struct stream *stream, double share, double before, double after) {
    double compute = compute_cycles(loop) / MAX(stream->elements_per_iteration, 1);
    double found = runtime_fraction(profile, share);
    if (after >= before)
        return -found * (after - before) / (compute + before);
    /* The loop's arithmetic is shared out among its streams by their cost. */
    double weight = loop->share > 0 ? MIN(1, share / loop->share) : 1;
    double whole = MAX(found, loop_runtime_fraction(profile, loop) * weight);
    return MIN(found * (1 - after / before),
               whole * (before - after) / (compute * weight + before));
}
