#include "core/change/column_walk.h"

enum {
    /* Without an outer stride, touching this many times one column's lines shows the other columns.
     */
    COLUMNS_SEEN = 4,
    ROWS_SIMULATED = 256,
};

static bool same_array(const struct profile *profile, const struct stream *a,
                       const struct stream *b) {
    return stream_field(profile, a) == stream_field(profile, b) && a->stride == b->stride;
}

bool column_walk_find(const struct profile *profile, const struct loop *loop,
                      const struct stream *stream, struct column_walk *walk) {
    uint32_t line_size = profile->run.geometry.line_size;
    uint64_t pitch = stream_step(stream);
    if (!stream_is_judged(profile, stream) || pitch < 2 * MAX(line_size, stream->element_size) ||
        !(stream->span >= pitch))
        return false;
    uint64_t across =
        stream->outer_stride < 0 ? -(uint64_t)stream->outer_stride : (uint64_t)stream->outer_stride;
    double rows = stream->span / pitch + 1;
    if (!across && stream->footprint >= COLUMNS_SEEN * rows * MAX(line_size, stream->element_size))
        across = stream->element_size;
    if (loop->trips)
        rows = MIN(rows, (double)loop->trips * MAX(stream->elements_per_iteration, 1));
    *walk = (struct column_walk){loop, stream, pitch, across, rows, 0};
    LIST_EACH(other, loop->streams) {
        if (same_array(profile, stream, other) && other < stream)
            return false;
        walk->share += same_array(profile, stream, other) ? other->share : 0;
    }
    return across && across < line_size;
}

/* Caches choose a set by the address within a page, first of all. */
double column_sets_reached(const struct geometry *geometry, uint64_t pitch, double rows) {
    uint32_t sets = MAX(geometry->page_size / geometry->line_size, 1), reached = 0;
    g_autofree bool *hit = g_new0(bool, sets);
    for (uint64_t row = 0; row < rows && row < ROWS_SIMULATED; row++) {
        bool *set = &hit[row * pitch / geometry->line_size % sets];
        reached += !*set;
        *set = true;
    }
    return (double)reached / sets;
}

/* Each line is fetched once whatever the order. */
static double first_fetch_time(const struct profile *profile, const struct column_walk *walk) {
    const struct geometry *geometry = &profile->run.geometry;
    struct demand demand = {WALK_DENSE, MAX(walk->stream->elements_per_iteration, 1),
                            (double)walk->across / geometry->line_size,
                            .footprint = walk->stream->footprint};
    return demand_time(profile, walk->loop, demand);
}

static double walk_time(const struct profile *profile, const struct column_walk *walk,
                        uint64_t pitch) {
    const struct geometry *geometry = &profile->run.geometry;
    double new_pages = MIN(1, (double)pitch / geometry->page_size);
    struct demand column = {
        .walk = WALK_SKIPPING,
        .elements = MAX(walk->stream->elements_per_iteration, 1),
        .lines = 1,
        .footprint =
            walk->rows * geometry->line_size / column_sets_reached(geometry, pitch, walk->rows),
        .pages = stream_may_miss_tlb(profile, walk->stream) ? walk->rows * new_pages : 0,
        .new_pages = new_pages,
    };
    return demand_time(profile, walk->loop, column) + first_fetch_time(profile, walk);
}

static double saving_at(const struct profile *profile, const struct column_walk *walk,
                        double time) {
    return model_saving(profile, walk->loop, walk->share, walk_time(profile, walk, walk->pitch),
                        time);
}

double column_saving_by_rows(const struct profile *profile, const struct column_walk *walk) {
    return saving_at(profile, walk, first_fetch_time(profile, walk));
}

double column_saving_by_pitch(const struct profile *profile, const struct column_walk *walk,
                              uint64_t pitch) {
    return saving_at(profile, walk, walk_time(profile, walk, pitch));
}
