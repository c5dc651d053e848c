/* How fast a loop runs, how much it fetches, and what holds it back. */
#include "analyzer/loops/misses.h"
#include "core/change/model.h"
#include "core/machine/latency.h"

#include <math.h>

/* Of the machine's bandwidth; and of a loop's time, spent waiting for memory. */
static const double NEAR_BANDWIDTH = 0.6, MOSTLY_WAITING = 0.5;
/* For each element. */
static const double RARE_MISSES = 0.02;
/* No loop is faster than its instructions allow, at this many times the usual rate. */
static const double FASTEST_OVER_USUAL = 4;
/* Nor much slower than if each line came from memory in turn, and each instruction took so long.
 * Only a counter can show that it is, as it may where many threads contend. */
static const double SLOWEST_CYCLES = 10, SLOWER_IF_ESTIMATED = 2, SLOWER_IF_MEASURED = 50;

struct count {
    double iterations; /* in the whole run */
    double time;       /* that they took */
    bool is_measured;
};

static struct linked_address place_of(const struct region *region, int32_t instruction) {
    return (struct linked_address){
        region->routine->module,
        region->routine->function->instructions.items[instruction].address};
}

static struct loop_rate own_rate(const struct tables *tables, const struct region *region) {
    const struct function *function = region->routine->function;
    const struct block *header =
        region->loop == NONE ? NULL
                             : &function->blocks.items[function->loops.items[region->loop].header];
    return header && header->count
               ? rates_of_loop(tables->cost_table->rates, place_of(region, header->first))
               : (struct loop_rate){NAN, NAN, NAN, false};
}

/* By the counted loop around one of its accesses, which may be a caller's. A walk along a whole
 * list visits each of its nodes. */
static double iterations_around(const struct tables *tables, const struct region *region,
                                const struct group *group, const struct stream *stream) {
    double line = tables->profile->run.geometry.line_size;
    ARRAY_EACH(const struct loop_access, access, group->accesses) {
        struct site_rate rate =
            rates_of_site(tables->cost_table->rates, place_of(region, access->instruction));
        double around = rates_of_loop(tables->cost_table->rates, rate.loop).iterations;
        if (isfinite(rate.runs * around))
            return rate.runs * around /
                   fmin(uses_weight(tables, region->routine, access->instruction), 1);
        if (isinf(rate.runs) && stream->order == ORDER_CHASE && stream->has_one_link)
            return around * stream->footprint / (stream->lines_per_element * line) /
                   stream->elements_per_iteration;
    }
    return NAN;
}

/* A function's misses overlap with its caller's work, so they take the time of the caller's loop.
 */
static double time_around(const struct tables *tables, const struct region *region,
                          const GPtrArray *groups) {
    ARRAY_EACH(const struct loop_access, access,
               ((const struct group *)groups->pdata[0])->accesses) {
        struct site_rate site =
            rates_of_site(tables->cost_table->rates, place_of(region, access->instruction));
        struct loop_rate around = rates_of_loop(tables->cost_table->rates, site.loop);
        if (around.iterations > 0)
            return around.iterations * around.nanoseconds;
    }
    return NAN;
}

static double simulated_iterations(const struct tables *tables, const struct region *region,
                                   const GPtrArray *groups) {
    double most = 0;
    for (guint i = 0; i < groups->len; i++) {
        ARRAY_EACH(const struct loop_access, access,
                   ((const struct group *)groups->pdata[i])->accesses) {
            struct spent spent = cost_table_spent_at(tables->cost_table, region->routine->module,
                                                     place_of(region, access->instruction).address);
            most = MAX(most, MAX(spent.reads, spent.writes));
        }
    }
    return most ?: NAN;
}

static double slowest_iteration(const struct profile *profile, const struct loop *loop) {
    double lines = 0;
    LIST_EACH(stream, loop->streams)
        lines += MAX(stream->elements_per_iteration, 1) * fmax(stream->lines_per_element, 1);
    return lines * speeds_line(&profile->speeds, &profile->run.geometry, WALK_SERIAL,
                               (double)speeds_size(SPEED_SIZES - 1)) +
           loop->instructions * SLOWEST_CYCLES * speeds_cycle(&profile->speeds);
}

/* Loops' counts are for the whole recording, so they hold only if it is all analysed. */
static struct count count_iterations(const struct tables *tables, const struct region *region,
                                     const GPtrArray *groups, const struct loop *loop,
                                     const struct speeds *speeds) {
    const struct cost_table *cost_table = tables->cost_table;
    if (cost_table->recording->run.source == SOURCE_SIM)
        return (struct count){simulated_iterations(tables, region, groups),
                              loop->run_share * (double)cost_table->recording->end.cycles *
                                  speeds_cycle(speeds),
                              false};
    struct loop_rate rate = own_rate(tables, region);
    struct count count = {NAN, loop->run_share * cost_table->run_weight, rate.is_measured};
    bool is_whole = cost_table->samples.count == cost_table->recording->samples->len;
    count.time = is_whole && rate.iterations > 0 ? rate.iterations * rate.nanoseconds : count.time;
    count.iterations = count.time / rate.nanoseconds;
    for (guint i = 0; i < groups->len && is_whole && !(count.iterations > 0); i++)
        count.iterations =
            iterations_around(tables, region, groups->pdata[i], &loop->streams.items[i]);
    double fastest =
        speeds_cycle(speeds) * loop->instructions / INSTRUCTIONS_PER_CYCLE / FASTEST_OVER_USUAL;
    double slowest = slowest_iteration(tables->profile, loop) *
                     (count.is_measured ? SLOWER_IF_MEASURED : SLOWER_IF_ESTIMATED);
    if (!isfinite(count.iterations) ||
        loop->run_share * cost_table->run_weight > slowest * count.iterations ||
        (!count.is_measured && count.time < fastest * count.iterations))
        count.iterations = NAN;
    return count;
}

static double loop_footprint(const struct loop *loop) {
    double bytes = 0;
    LIST_EACH(stream, loop->streams)
        bytes += isnan(stream->footprint) ? 0 : stream->footprint;
    return bytes;
}

static enum bound bound_of(const struct profile *profile, const struct loop *loop,
                           double iterations) {
    const struct stream *costliest = loop->streams.items;
    if (!loop->streams.count || isnan(costliest->footprint + iterations + loop->run_share))
        return BOUND_UNKNOWN;
    if (loop->bytes_per_second >= NEAR_BANDWIDTH * loop->bandwidth)
        return BOUND_BANDWIDTH;
    double waiting = loop->share * profile->totals.memory_share / loop->run_share, misses = 0;
    LIST_EACH(stream, loop->streams)
        misses += (stream->estimated.l1 + stream->estimated.tlb) / stream->elements_per_iteration;
    if (waiting < MOSTLY_WAITING || misses < RARE_MISSES * iterations)
        return BOUND_NEITHER;
    bool may_be_bandwidth = isnan(loop->bytes_per_second + loop->bandwidth) &&
                            demand_of(profile, loop, costliest).walk != WALK_SERIAL;
    return may_be_bandwidth ? BOUND_UNKNOWN : BOUND_LATENCY;
}

/* A stream cannot touch more than its accesses reach, and picks at random some lines twice. */
static void limit_footprint(struct stream *stream, double iterations, double line) {
    double reach =
        iterations * stream->elements_per_iteration * fmax(stream->lines_per_element, 1) * line;
    bool is_random = stream->order == ORDER_RANDOM || stream->order == ORDER_UNKNOWN ||
                     stream->order == ORDER_DEPENDENT;
    if (!(reach > 0) || stream->order == ORDER_STRIDED || isnan(stream->footprint))
        return;
    stream->footprint_low *= -expm1(-reach / 1.25 / stream->footprint_low);
    stream->footprint = is_random ? stream->footprint * -expm1(-reach / stream->footprint)
                                  : fmin(stream->footprint, reach);
    stream->footprint_high = fmax(fmin(stream->footprint_high, 1.25 * reach), stream->footprint);
}

void pace_find(struct tables *tables, const struct region *region, const GPtrArray *groups,
               struct loop *loop) {
    const struct profile *profile = tables->profile;
    const struct speeds *speeds = &profile->speeds;
    struct count count = count_iterations(tables, region, groups, loop, speeds);
    double line = profile->run.geometry.line_size, fetched = 0, iterations = count.iterations;
    double trips = loop->trips ? (double)loop->trips : own_rate(tables, region).trips;
    if (profile->run.source == SOURCE_TIMER) {
        for (guint i = 0; i < groups->len; i++)
            loop->streams.items[i].estimated = misses_per_iteration(
                profile, loop, &loop->streams.items[i], groups->pdata[i], trips);
        iterations = isnan(count.iterations) ? count.time / loop_modelled_time(profile, loop)
                                             : count.iterations;
        for (guint i = 0; i < groups->len; i++) {
            struct stream *stream = &loop->streams.items[i];
            struct estimates each = stream->estimated;
            stream->estimated = (struct estimates){0};
            estimates_add(&stream->estimated, each, isfinite(iterations) ? iterations : 0);
            limit_footprint(stream, count.iterations, line);
            misses_share_out(tables, groups->pdata[i], stream);
        }
    }
    loop->bandwidth =
        loop_footprint(loop) > 0 ? speeds_bandwidth(speeds, loop_footprint(loop)) : NAN;
    /* What its callees and its caller fetch of the same elements is fetched in the same time. */
    for (guint i = 0; i < groups->len; i++)
        fetched += loop->streams.items[i].estimated.l1 * line /
                   (profile->run.source == SOURCE_TIMER
                        ? ((const struct group *)groups->pdata[i])->own_part
                        : 1);
    loop->ns_per_iteration = count.time / count.iterations;
    loop->iterations = count.iterations;
    loop->usual_trips = trips;
    loop->rate_is_measured = count.is_measured;
    loop->bytes_per_second =
        loop->ns_per_iteration > 0 && groups->len
            ? 1e9 * fetched /
                  (loop->is_loop ? count.time
                                 : fmax(count.time, time_around(tables, region, groups)))
            : NAN;
    loop->bound = bound_of(profile, loop, iterations);
    for (size_t i = 0; i < loop->streams.count && profile->run.source == SOURCE_SIM; i++)
        limit_footprint(&loop->streams.items[i], count.iterations, line);
}
