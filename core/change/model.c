#include "core/change/model.h"

#include <math.h>

/* Samples away from the accesses show where a loop computes more slowly than that. */
enum { BEST_INSTRUCTIONS_PER_CYCLE = 4, CALL_INSTRUCTIONS = 30 };

/* An element's further lines are partly fetched while its first is awaited. */
static const double FURTHER_LINE_COST = 0.4;
/* A loop that samples blame is taken to wait at least this part of its time, whatever the model
 * makes of it. Assumed. */
static const double MIN_STALL_FRACTION = 0.1;
/* Samples land on accesses for other reasons too, such as a mispredicted branch. So no more than
 * this many times their modelled time is put down to memory. */
static const double EXPLAINED_MAX = 3;

/* A walk in order comes to new pages too, gaps and all. Bursts are short, so they may show this
 * many times as many by chance. */
static const double PASSING_SLACK = 4;

static double known(double value, double otherwise) {
    return isfinite(value) ? value : otherwise;
}

static double visited_part(const struct stream *stream) {
    double part = 0;
    LIST_EACH(use, stream->uses)
        part = fmax(part, known(use->weight, 1));
    return part ?: 1;
}

struct demand demand_of(const struct profile *profile, const struct loop *loop,
                        const struct stream *stream) {
    const struct geometry *geometry = &profile->run.geometry;
    double each = MAX(stream->elements_per_iteration, 1);
    struct demand demand = {.elements = each * visited_part(stream),
                            .lines = known(stream->lines_per_element, 1),
                            .new_pages = 1,
                            .is_prefetched = loop->prefetches};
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
        double in_passing = fmax(demand.new_pages, (1 - known(stream->reuse, 1)) / each *
                                                       geometry->line_size / geometry->page_size);
        demand.jumps = fmax(known(stream->new_pages, 0) / each - PASSING_SLACK * in_passing, 0);
    } else {
        bool serial = stream->order == ORDER_CHASE || stream->order == ORDER_DEPENDENT;
        demand.walk = serial ? WALK_SERIAL : WALK_SCATTERED;
        demand.elements *= stream->order == ORDER_INVARIANT
                               ? 0
                               : (1 - known(stream->reuse, 0)) * (1 - stream->hot_part);
    }
    return demand;
}

struct demand demand_in_order(struct demand demand, double lines) {
    return (struct demand){WALK_DENSE, demand.elements, lines, .footprint = demand.footprint};
}

double straddled_lines(uint64_t size, uint32_t line_size) {
    return 1 + (double)(size - MIN(size & -size, line_size)) / line_size;
}

static double iteration_instructions(const struct loop *loop) {
    return MAX(loop->instructions, 1) + (loop->calls || !loop->is_loop ? CALL_INSTRUCTIONS : 0);
}

static double element_time(const struct profile *profile, struct demand demand, enum walk_kind walk,
                           double lines) {
    const struct geometry *geometry = &profile->run.geometry;
    return lines * speeds_line(&profile->speeds, geometry, walk, demand.footprint) +
           demand.new_pages * speeds_page(&profile->speeds, geometry, walk, demand.pages);
}

static double serial_time(const struct profile *profile, struct demand demand) {
    return element_time(profile, demand, WALK_SERIAL,
                        1 + (MAX(demand.lines, 1) - 1) * FURTHER_LINE_COST);
}

/* As many misses overlap as the core finds within its window, up to the most that it can. */
static double scattered_time(const struct profile *profile, const struct loop *loop,
                             struct demand demand) {
    double in_window =
        speeds_window(&profile->speeds) / iteration_instructions(loop) * demand.elements;
    return demand.elements *
           fmax(element_time(profile, demand, WALK_SCATTERED, demand.lines),
                demand.is_prefetched ? 0 : serial_time(profile, demand) / fmax(in_window, 1));
}

double demand_time(const struct profile *profile, const struct loop *loop, struct demand demand) {
    if (demand.walk == WALK_SERIAL)
        return demand.elements * serial_time(profile, demand);
    if (demand.walk == WALK_SCATTERED)
        return scattered_time(profile, loop, demand);
    struct demand starts = demand;
    starts.elements *= demand.jumps;
    starts.lines = starts.new_pages = 1;
    return demand.elements * element_time(profile, demand, demand.walk, demand.lines) +
           scattered_time(profile, loop, starts);
}

bool demand_fits(const struct geometry *geometry, struct demand demand) {
    /* Only a chain of dependent loads feels the few cycles that L2 takes. */
    double near = demand.walk == WALK_SERIAL ? 4.0 * geometry->l1.size : geometry->l2.size;
    return demand.footprint <= near;
}

static double compute_time(const struct profile *profile, const struct loop *loop) {
    return speeds_cycle(&profile->speeds) *
           MAX(iteration_instructions(loop) / BEST_INSTRUCTIONS_PER_CYCLE, loop->carried_latency);
}

static double memory_time(const struct profile *profile, const struct loop *loop) {
    double time = 0;
    LIST_EACH(stream, loop->streams)
        time += stream->served_from == LEVEL_PEER
                    ? speeds_transfer(&profile->speeds) * MAX(stream->elements_per_iteration, 1)
                    : demand_time(profile, loop, demand_of(profile, loop, stream));
    return time;
}

/* Computing and waiting overlap, though not wholly where they are about even. */
double loop_modelled_time(const struct profile *profile, const struct loop *loop) {
    return hypot(compute_time(profile, loop), memory_time(profile, loop));
}

/* Without its callees. */
static double seen_time(const struct profile *profile, const struct loop *loop) {
    double run = profile->totals.weight / profile->totals.memory_share;
    double time = loop->run_share * run / loop->iterations;
    return profile->run.source == SOURCE_TIMER && time > 0 && isfinite(time) ? time : NAN;
}

double loop_misfit(const struct profile *profile, const struct loop *loop) {
    return seen_time(profile, loop) / loop_modelled_time(profile, loop);
}

/* The part of a loop's time that it waits for memory. */
static double stall_fraction(const struct profile *profile, const struct loop *loop) {
    double stalls = memory_time(profile, loop);
    return fmax(stalls / (stalls + compute_time(profile, loop)), MIN_STALL_FRACTION);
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

/* A list has no branches to mispredict, and others may take the last-level cache at any time. */
static double most_explained(const struct profile *profile, const struct loop *loop) {
    const struct stream *costliest = loop->streams.items;
    if (!loop->streams.count || costliest->order != ORDER_CHASE || !costliest->has_one_link ||
        costliest->is_lookup)
        return EXPLAINED_MAX;
    struct demand modelled = demand_of(profile, loop, costliest), uncached = modelled;
    if (modelled.footprint > (double)profile->run.geometry.l2.size) {
        uncached.footprint = (double)speeds_size(SPEED_SIZES - 1);
        uncached.pages = uncached.footprint / profile->run.geometry.page_size;
    }
    return fmax(demand_time(profile, loop, uncached) / demand_time(profile, loop, modelled),
                EXPLAINED_MAX);
}

double model_saving(const struct profile *profile, const struct loop *loop, double share,
                    double before, double after) {
    double found = runtime_fraction(profile, share),
           in_loop = fmax(runtime_fraction(profile, loop->share), found),
           whole = fmax(loop_runtime_fraction(profile, loop), in_loop);
    if (!(in_loop > 0))
        return 0;
    double time = known(seen_time(profile, loop), fmax(loop_modelled_time(profile, loop),
                                                       hypot(compute_time(profile, loop), before)));
    double computing = fmax(fmin(compute_time(profile, loop), time), time * (1 - in_loop / whole));
    double waiting = sqrt(fmax(time * time - computing * computing, 0));
    double scale =
        before > 0 ? fmin(waiting * found / in_loop / before, most_explained(profile, loop)) : 1;
    if (after > before)
        scale = fmax(scale, 1 / EXPLAINED_MAX);
    double saving = whole * (1 - hypot(computing, waiting + scale * (after - before)) / time);
    return fmin(saving, found);
}
