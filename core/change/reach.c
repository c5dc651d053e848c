#include "core/change/reach.h"

#include <math.h>

/* A search cannot become a plain scan, so a tree gains less from an array than a list does. */
static const double TREE_GAIN = 0.5;
/* A loop that keeps more than this part of the possible misses under way needs no prefetch. */
static const double OVERLAP_ENOUGH = 0.7;

struct reach reach_of(const struct profile *profile, const struct loop *loop,
                      const struct stream *stream) {
    return (struct reach){loop, stream, demand_of(profile, loop, stream)};
}

static double saving_between(const struct profile *profile, const struct reach *reach,
                             struct demand after) {
    const struct geometry *geometry = &profile->run.geometry;
    return model_saving(profile, reach->loop, reach->stream, reach->stream->share,
                        demand_cycles(geometry, reach->loop, reach->demand),
                        demand_cycles(geometry, reach->loop, after));
}

double reach_lines_in_a_row(const struct profile *profile, const struct reach *reach) {
    double size = reach->stream->element_size ? reach->stream->element_size : INFINITY;
    return MIN(reach->demand.lines, size / profile->run.geometry.line_size);
}

static double sequential_saving(const struct profile *profile, const struct reach *reach) {
    const struct stream *stream = reach->stream;
    const struct field *via = stream_via(profile, stream);
    bool index_links = stream->order == ORDER_DEPENDENT && stream->type != NONE && via &&
                       !via->element_size && via->type == stream->type;
    if ((!index_links && !stream_follows_pointers(profile, stream)) || stream_is_ordered(stream) ||
        stream->is_lookup || reach->demand.footprint <= profile->run.geometry.l2.size)
        return 0;
    struct demand after = {WALK_DENSE, reach_lines_in_a_row(profile, reach),
                           .footprint = reach->demand.footprint};
    return saving_between(profile, reach, after) * (stream_is_tree(stream) ? TREE_GAIN : 1);
}

static double prefetch_saving(const struct profile *profile, const struct reach *reach) {
    double overlap = loop_overlap(reach->loop, reach->demand);
    if (reach->stream->order != ORDER_INDIRECT || stream_is_ordered(reach->stream) ||
        demand_fits(&profile->run.geometry, reach->demand) ||
        reach->stream->footprint <= profile->run.geometry.l2.size ||
        overlap > OVERLAP_ENOUGH * OVERLAP_MAX)
        return 0;
    double cycles = demand_cycles(&profile->run.geometry, reach->loop, reach->demand);
    return model_saving(profile, reach->loop, reach->stream, reach->stream->share, cycles,
                        cycles * overlap / OVERLAP_MAX);
}

static double huge_pages_saving(const struct profile *profile, const struct reach *reach) {
    const struct geometry *geometry = &profile->run.geometry;
    if (stream_is_ordered(reach->stream) || reach->demand.pages <= geometry->tlb.size ||
        !(reach->stream->pages * geometry->page_size >= HUGE_PAGE_SIZE))
        return 0;
    struct demand after = reach->demand;
    after.pages = 0;
    return saving_between(profile, reach, after);
}

double reach_saving(const struct profile *profile, const struct reach *reach, enum effect effect) {
    const struct stream *stream = reach->stream;
    bool library = stream->type != NONE && profile->types.items[stream->type].library;
    if (library || !stream_is_judged(profile, stream))
        return 0;
    double saving = effect == EFFECT_SEQUENTIAL ? sequential_saving(profile, reach)
                    : effect == EFFECT_PREFETCH ? prefetch_saving(profile, reach)
                                                : huge_pages_saving(profile, reach);
    return fmax(saving, 0);
}
