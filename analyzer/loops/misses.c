#include "analyzer/loops/misses.h"

#include "core/profile/streams.h"

#include <math.h>

enum { WIDE_ACCESS = 16, WAYS_SUMMED_MAX = 64, HIT_CYCLES = 5 };

/* A cache or the TLB, and what a stream asks of it, all in its own entries. */
struct contest {
    double capacity, ways;
    double wanted;        /* by the whole loop */
    double hot, hot_part; /* as in a footprint */
    bool of_lines;        /* a page has many elements, so it comes round at no fixed time */
};

static uint64_t page_in_use(const struct run *run) {
    return run->abilities & RUN_ON_HUGE_PAGES ? geometry_huge_page(&run->geometry)
                                              : run->geometry.page_size;
}

/* Data that is gone through again and again, in one order, misses wholly in each set that it
 * overfills. Scattered lines fall on the sets as a Poisson count. */
static double overfilled_part(struct contest contest) {
    double mean = contest.wanted * contest.ways / contest.capacity, term = exp(-mean), fitting = 0;
    if (contest.ways > WAYS_SUMMED_MAX)
        return contest.wanted > contest.capacity;
    for (int others = 0; others < (int)contest.ways; term *= mean / ++others)
        fitting += term;
    return fmax(1 - fitting, 0);
}

static double beyond(double capacity, double wanted) {
    return fmax(1 - capacity / wanted, 0);
}

static double missed_part(const struct stream *stream, struct contest contest) {
    if (!(contest.wanted > 1))
        return 0;
    if (stream_is_ordered(stream))
        return contest.wanted > contest.capacity;
    /* As in a tree, each doubling of the cache catches about as many more accesses. */
    if (contest.hot_part > 0)
        return contest.wanted <= contest.capacity
                   ? 0
                   : (1 - contest.hot_part) * log(contest.wanted / contest.capacity) /
                         log(contest.wanted / fmin(contest.hot, contest.capacity));
    if (stream->order == ORDER_INDIRECT ||
        (stream->order == ORDER_CHASE && stream->has_one_link && !stream->is_lookup))
        return contest.of_lines ? overfilled_part(contest)
                                : beyond(contest.capacity, contest.wanted);
    return beyond(contest.capacity, contest.wanted);
}

/* A stream that has too few addresses moves as the others do, or else as far as its trips go. */
static double footprint_in(const struct loop *loop, const struct stream *stream, double trips,
                           double line) {
    if (!isnan(stream->footprint))
        return stream->footprint;
    if (stream->order == ORDER_INVARIANT)
        return stream->lines_per_element * line;
    double elements = trips * stream->elements_per_iteration;
    LIST_EACH(other, loop->streams)
        if (other->order == stream->order)
            elements = fmax(elements, other->footprint / line / other->lines_per_element);
    return isnan(elements) || stream->order != ORDER_STRIDED
               ? 0
               : elements * stream->lines_per_element * line;
}

/* One pass of a strided loop, which the outer loop repeats over nearly the same lines. Addresses
 * are physical past a page, so only that part of a stride picks among the sets. */
static bool pass_overflows(const struct loop *loop, const struct stream *stream, double trips,
                           struct cache_shape cache, uint64_t unit, uint64_t page) {
    double step = (double)stream_step(stream), entries = (double)cache.size, all = 0;
    LIST_EACH(other, loop->streams)
        all += trips * other->elements_per_iteration *
               fmin((double)stream_step(other) / (double)unit, fmax(other->lines_per_element, 1));
    int64_t way = (int64_t)MIN(cache.size / MAX(cache.ways, 1) * unit, MAX(page, unit));
    double crowding =
        fmax((double)greatest_divisor((int64_t)stream_step(stream), way) / (double)unit, 1);
    return all > entries ||
           trips * stream->elements_per_iteration * fmin(step / (double)unit, 1) * crowding >
               entries;
}

static double entries_wanted(const struct profile *profile, const struct loop *loop,
                             const struct stream *stream, double trips, uint64_t unit) {
    const struct geometry *geometry = &profile->run.geometry;
    double bytes = footprint_in(loop, stream, trips, geometry->line_size);
    bool by_pages = unit != geometry->line_size && !isnan(stream->pages);
    return (by_pages ? stream->pages * geometry->page_size : bytes) / (double)unit;
}

static double lines_per_iteration(const struct stream *stream) {
    return fmax(stream->lines_per_element * stream->elements_per_iteration, 0.01);
}

static double missed_in(const struct profile *profile, const struct loop *loop,
                        const struct stream *stream, const struct group *group, double trips,
                        struct cache_shape cache, uint64_t unit) {
    const struct geometry *geometry = &profile->run.geometry;
    double line = geometry->line_size, size = (double)unit;
    struct contest contest = {(double)cache.size,
                              MAX(cache.ways, 1),
                              0,
                              fmax(group->footprint.hot_bytes / line, 1),
                              group->footprint.hot_part,
                              unit == geometry->line_size};
    /* Between two uses of a line, the others bring in as much as their rates allow. */
    double own = entries_wanted(profile, loop, stream, trips, unit) / lines_per_iteration(stream);
    LIST_EACH(other, loop->streams) {
        double wanted = entries_wanted(profile, loop, other, trips, unit);
        wanted = other == stream ? wanted : fmin(wanted, own * lines_per_iteration(other));
        /* Threads divide a sweep among them, and each has caches of its own but for the last. */
        bool is_divided = other->order == ORDER_STRIDED && cache.size * unit <= geometry->l2.size;
        contest.wanted += is_divided ? wanted / loop->threads : wanted;
    }
    double whole = missed_part(stream, contest), outer = fabs((double)stream->outer_stride);
    if (stream->order != ORDER_STRIDED || !group->outer_is_known || outer >= size || isnan(trips))
        return whole;
    uint64_t page = page_in_use(&profile->run);
    return pass_overflows(loop, stream, trips, cache, unit, page) ? 1 : whole * outer / size;
}

struct estimates misses_per_iteration(const struct profile *profile, const struct loop *loop,
                                      const struct stream *stream, const struct group *group,
                                      double trips) {
    const struct geometry *geometry = &profile->run.geometry;
    uint64_t line = geometry->line_size;
    uint64_t page = page_in_use(&profile->run);
    if (stream->order == ORDER_INVARIANT)
        return (struct estimates){0};
    double visits = stream->elements_per_iteration * group->visited_part * group->own_part;
    double lines = stream->lines_per_element, pages = 1;
    if (stream->order == ORDER_STRIDED) {
        pages = fmin((double)MAX(stream_step(stream), stream->element_size) / (double)page, 1);
    } else if (!isnan(stream->reuse)) {
        lines = lines < 1 ? lines : lines * (1 - stream->reuse);
        pages = stream->new_pages;
    }
    double parts[3];
    const struct cache_shape caches[] = {geometry->l1, geometry->l2, profile->usable_llc};
    for (size_t i = 0; i < G_N_ELEMENTS(caches); i++) {
        struct cache_shape in_lines = {caches[i].size / line, caches[i].ways};
        parts[i] = fmin(missed_in(profile, loop, stream, group, trips, in_lines, line),
                        i ? parts[i - 1] : 1);
    }
    return (struct estimates){
        visits * lines * parts[0], visits * lines * parts[1], visits * lines * parts[2],
        visits * pages * missed_in(profile, loop, stream, group, trips, geometry->tlb, page), 0};
}

static struct estimates *estimates_of(struct tables *tables, int32_t field) {
    return &g_array_index(tables->fields, struct field, field).estimated;
}

static void add_to_fields(struct tables *tables, const struct entry *entry,
                          struct estimates estimates, double part) {
    for (int i = 0; entry->label && i < entry->label->count; i++)
        estimates_add(estimates_of(tables, tables_field(tables, entry->label->parts[i].name)),
                      estimates, part * entry->label->parts[i].weight);
}

/* Each line misses once in any case, in the first loop that has it. */
static void add_first_touches(struct tables *tables, struct stream *stream) {
    const char *data =
        stream->type == NONE
            ? g_array_index(tables->fields, struct field, stream->uses.items->field).name
            : stream->target;
    size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(tables->first_touches, data));
    double lines = stream->footprint / tables->usable.line_size;
    if (!(lines > (double)before && lines < 0x1p62))
        return;
    g_hash_table_insert(tables->first_touches, (void *)data, GSIZE_TO_POINTER((size_t)lines));
    struct estimates *own = &stream->estimated;
    own->llc = fmax(own->llc, lines - (double)before);
    own->l2 = fmax(own->l2, own->llc);
    own->l1 = fmax(own->l1, own->l2);
}

/* The first access to a line takes its miss, and so also its samples. */
void misses_share_out(struct tables *tables, const struct group *group, struct stream *stream) {
    add_first_touches(tables, stream);
    estimates_add(&tables->profile->totals.estimated, stream->estimated, 1);
    for (guint i = 0; i < group->entries->len && group->cost.weight > 0; i++) {
        const struct entry *entry = group->entries->pdata[i];
        add_to_fields(tables, entry, stream->estimated, entry->cost.weight / group->cost.weight);
    }
    if (!(group->cost.weight > 0))
        estimates_add(estimates_of(tables, stream->uses.items->field), stream->estimated, 1);
}

static double bytes_behind(struct tables *tables, struct entry *entry) {
    const struct geometry *geometry = &tables->usable;
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_ptr_array_add(entries, entry);
    struct spread spread = spread_of(tables->cost_table, entries, false);
    double bytes =
        footprint_of(&spread,
                     &(struct coverage){geometry->line_size, geometry->line_size, 1, 1, false},
                     geometry)
            .bytes.value;
    spread_clear(&spread);
    if (!isnan(bytes) || !entry->label)
        return bytes;
    int32_t field = tables_field(tables, entry->label->parts[0].name);
    enum level level = g_array_index(tables->fields, struct field, field).served_from;
    return level == LEVEL_L2     ? (double)geometry->l2.size / 2
           : level == LEVEL_LLC  ? (double)geometry->llc.size / 2
           : level == LEVEL_DRAM ? (double)geometry->llc.size * 4
                                 : NAN;
}

void misses_add_rest(struct tables *tables, GHashTable *in_streams) {
    const struct cost_table *cost_table = tables->cost_table;
    const struct geometry *geometry = &tables->usable;
    const struct speeds *speeds = &tables->profile->speeds;
    double page = (double)page_in_use(&tables->profile->run);
    for (guint i = 0; i < cost_table->entries->len; i++) {
        struct entry *entry = cost_table_at(cost_table, i);
        double bytes = entry->cost.weight > 0 && !g_hash_table_contains(in_streams, entry)
                           ? bytes_behind(tables, entry)
                           : NAN;
        if (isnan(bytes))
            continue;
        const struct code_site *site = entry->site;
        /* A library's copies and fills go through memory in order. */
        bool streams =
            site->in_library && site->instruction != NONE &&
            (site->shape.size > WIDE_ACCESS ||
             site->routine->function->instructions.items[site->instruction].operation == OP_REPEAT);
        enum walk_kind walk = streams ? WALK_DENSE : WALK_SERIAL;
        double each = speeds_line(speeds, geometry, walk, bytes) +
                      (streams ? speeds_cycle(speeds)
                               : HIT_CYCLES * speeds_cycle(speeds) +
                                     speeds_page(speeds, geometry, walk, bytes / page));
        struct estimates one = {beyond((double)geometry->l1.size, bytes),
                                beyond((double)geometry->l2.size, bytes),
                                beyond((double)geometry->llc.size, bytes),
                                beyond((double)geometry->tlb.size * page, bytes) *
                                    (streams ? geometry->line_size / page : 1),
                                0};
        estimates_add(&tables->profile->totals.estimated, one, entry->cost.weight / each);
        add_to_fields(tables, entry, one, entry->cost.weight / each);
    }
}
