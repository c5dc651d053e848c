#include "core/change/reach.h"

#include <math.h>

/* A search cannot become a plain scan, so a tree gains less from an array than a list does. */
static const double TREE_GAIN = 0.5;
/* Of a field's cost: a copy of what is written more would have to follow too often. */
static const double RARELY_WRITTEN = 0.2;
enum {
    NODE_BYTES_MIN = 16,
    KEY_BYTES_MAX = 16,
    CYCLES_A_COMPARISON = 8,
    PREFETCH_INSTRUCTIONS = 5
};

struct reach reach_of(const struct profile *profile, const struct loop *loop,
                      const struct stream *stream) {
    return (struct reach){loop, stream, demand_of(profile, loop, stream)};
}

static double saving_at(const struct profile *profile, const struct reach *reach, double after) {
    return model_saving(profile, reach->loop, reach->stream->share,
                        demand_time(profile, reach->loop, reach->demand), after);
}

static double saving_with(const struct profile *profile, const struct reach *reach,
                          struct demand after) {
    return saving_at(profile, reach, demand_time(profile, reach->loop, after));
}

double reach_lines_in_a_row(const struct profile *profile, const struct reach *reach) {
    double size = reach->stream->element_size ? reach->stream->element_size : INFINITY;
    size = reach->stream->order == ORDER_CHASE ? fmax(size, NODE_BYTES_MIN) : size;
    return MIN(reach->demand.lines, size / profile->run.geometry.line_size);
}

const struct stream *reach_source(const struct reach *reach) {
    LIST_EACH(other, reach->loop->streams)
        LIST_EACH(use, other->uses)
            if (use->field == reach->stream->via && other != reach->stream)
                return other;
    return NULL;
}

static double sequential_saving(const struct profile *profile, const struct reach *reach) {
    const struct stream *stream = reach->stream;
    const struct field *via = stream_via(profile, stream);
    bool index_links = stream->order == ORDER_DEPENDENT && stream->type != NONE && via &&
                       !via->element_size && via->type == stream->type;
    bool has_order =
        stream_is_ordered(stream)
            ? stream_is_nested(profile, stream) && reach->demand.jumps > 0
            : (index_links || stream_follows_pointers(profile, stream)) && !stream->is_lookup;
    if (!has_order)
        return 0;
    return saving_with(profile, reach,
                       demand_in_order(reach->demand, reach_lines_in_a_row(profile, reach))) *
           (stream_is_tree(stream) ? TREE_GAIN : 1);
}

static double prefetch_saving(const struct profile *profile, const struct reach *reach) {
    if (reach->stream->order != ORDER_INDIRECT || stream_is_ordered(reach->stream) ||
        reach->stream->is_lookup)
        return 0;
    struct demand after = reach->demand;
    after.is_prefetched = true;
    return saving_at(profile, reach,
                     demand_time(profile, reach->loop, after) + after.elements *
                                                                    speeds_cycle(&profile->speeds) *
                                                                    PREFETCH_INSTRUCTIONS / 3);
}

static double huge_pages_saving(const struct profile *profile, const struct reach *reach) {
    if (stream_is_ordered(reach->stream) ||
        !(reach->stream->pages * profile->run.geometry.page_size >=
          (double)geometry_huge_page(&profile->run.geometry)))
        return 0;
    struct demand after = reach->demand;
    after.pages = 0;
    return saving_with(profile, reach, after);
}

/* 0 unless the loop only reads a little of each element, which seldom changes. */
static uint64_t key_size(const struct profile *profile, const struct stream *stream) {
    const struct type *type = &profile->types.items[stream->type];
    uint64_t size = 0;
    int32_t last = NONE;
    LIST_EACH(use, stream->uses) {
        const struct field *field = &profile->fields.items[use->field];
        if (use->access != ACCESS_READ || field->write_share > RARELY_WRITTEN * field->share ||
            field->type != stream->type || field->member == NONE ||
            type->members.items[field->member].kind != MEMBER_DATA)
            return 0;
        size += field->member == last ? 0 : type->members.items[field->member].size;
        last = field->member;
    }
    return size <= KEY_BYTES_MAX ? size : 0;
}

static double inline_saving(const struct profile *profile, const struct reach *reach) {
    const struct stream *stream = reach->stream, *source = reach_source(reach);
    const struct field *via = stream_via(profile, stream);
    if (!source || via->content != CONTENT_POINTER || stream->type == NONE ||
        via->type == stream->type || stream_is_ordered(stream) || !key_size(profile, stream) ||
        (via->type != NONE && profile->types.items[via->type].library))
        return 0;
    struct demand before = demand_of(profile, reach->loop, source), after = before;
    double growth = (double)key_size(profile, stream) / (double)MAX(source->element_size, 1);
    after.lines *= stream_is_ordered(source) ? 1 + growth : 1;
    after.footprint += (source->footprint > 0 ? growth * source->footprint : 0) - stream->footprint;
    return saving_at(
        profile, reach,
        fmax(demand_time(profile, reach->loop, after) - demand_time(profile, reach->loop, before),
             0));
}

static double work_items(const struct reach *reach) {
    return reach->loop->usual_trips * MAX(reach->stream->elements_per_iteration, 1);
}

double reach_lines_if_sorted(const struct profile *profile, const struct reach *reach) {
    return fmin(reach->demand.lines,
                reach->stream->footprint / profile->run.geometry.line_size / work_items(reach));
}

/* The items must be sorted again each time that some loop has written them all. */
static double sorting_share(const struct profile *profile, const struct reach *reach) {
    double items = work_items(reach), sorts = 1;
    LIST_EACH(loop, profile->loops)
        LIST_EACH(stream, loop->streams)
            LIST_EACH(use, stream->uses)
                if (use->field == reach->stream->via && use->access & ACCESS_WRITE)
                    sorts = fmax(sorts, loop->iterations * stream->elements_per_iteration / items);
    double time =
        sorts * items * log2(items) * CYCLES_A_COMPARISON * speeds_cycle(&profile->speeds);
    return reach->loop->run_share * time /
           (reach->loop->iterations * reach->loop->ns_per_iteration);
}

/* Any other array that the loop steps through would have to be sorted along with the items. */
static bool can_be_sorted(const struct reach *reach) {
    const struct stream *source = reach_source(reach);
    LIST_EACH(other, reach->loop->streams)
        if (other != source && other->order == ORDER_STRIDED)
            return false;
    return source && source->order == ORDER_STRIDED && !reach->loop->is_order_dependent &&
           !reach->loop->calls;
}

static double sort_saving(const struct profile *profile, const struct reach *reach) {
    const struct stream *stream = reach->stream;
    if (stream->order != ORDER_INDIRECT || stream_is_ordered(stream) ||
        stream_follows_pointers(profile, stream) || !can_be_sorted(reach))
        return 0;
    /* Too few items leave gaps that no prefetcher bridges. */
    double apart = stream->span / work_items(reach) / profile->run.geometry.line_size;
    struct demand after = reach->demand;
    if (apart * profile->run.geometry.line_size < profile->run.geometry.page_size / 8.0)
        after = demand_in_order(after, reach_lines_if_sorted(profile, reach));
    if (after.walk == WALK_DENSE && apart >= after.lines + 1)
        after.walk = WALK_SKIPPING;
    return saving_with(profile, reach, after) - sorting_share(profile, reach);
}

double reach_saving(const struct profile *profile, const struct reach *reach, enum effect effect) {
    static double (*const savings[])(const struct profile *, const struct reach *) = {
        [EFFECT_SEQUENTIAL] = sequential_saving,
        [EFFECT_PREFETCH] = prefetch_saving,
        [EFFECT_HUGE_PAGES] = huge_pages_saving,
        [EFFECT_INLINE] = inline_saving,
        [EFFECT_SORT] = sort_saving};
    const struct stream *stream = reach->stream;
    bool library = stream->type != NONE && profile->types.items[stream->type].library;
    return library || !stream_is_judged(profile, stream) ? 0
                                                         : fmax(savings[effect](profile, reach), 0);
}
