#include "analyzer/predict/cursors.h"

#include "core/profile/streams.h"

#include <math.h>

/* The span is exact for one array, but takes in the gaps between several. It is trusted while the
 * estimate of distinct pages comes this near to it. */
static const double MIN_PAGES_OF_SPAN = 0.6;
/* Estimates of distinct lines can be low by half, so a stream that seems to visit this part of its
 * elements is taken to visit all. */
static const double MIN_DENSE = 0.5;
static const double MAX_SLOTS = 1e15;

enum { USUAL_PREFETCH = 16, MAX_PREFETCH = 1024, MIN_TILE = 8 };

/* In elements. */
static uint64_t step_of(const struct stream *stream) {
    return fmax(1, round((double)stream_step(stream) / stream->element_size));
}

double stream_slots(const struct geometry *geometry, const struct stream *stream) {
    double spacing = (double)step_of(stream) * stream->element_size;
    double bytes = stream->pages * geometry->page_size;
    /* An element larger than a page may have just one of its pages touched. */
    bytes *= fmax(1, (double)stream->element_size / geometry->page_size);
    if (bytes >= MIN_PAGES_OF_SPAN * stream->span || spacing > geometry->page_size || isnan(bytes))
        bytes = stream->span > 0 ? stream->span + stream->element_size : bytes;
    double slots = ceil(bytes / stream->element_size);
    return slots >= 1 && slots < MAX_SLOTS ? slots : NAN;
}

/* How many of the slots a scattered stream visits. */
static uint64_t visited_slots(const struct geometry *geometry, const struct stream *stream,
                              double slots) {
    double lines = stream->footprint / geometry->line_size;
    double visited = ceil(lines / fmax(1, stream->lines_per_element));
    double if_dense = slots * fmin(1, (double)stream->element_size / geometry->line_size);
    return visited >= 1 && visited < MIN_DENSE * if_dense ? visited : slots;
}

/* Whether the enclosing loop fills in what the stream's steps skip. */
static bool walks_columns(const struct geometry *geometry, const struct stream *stream) {
    double step = (double)step_of(stream) * stream->element_size;
    if (step_of(stream) == 1 || step <= geometry->line_size)
        return false;
    if (stream->outer_stride != 0)
        return fabs((double)stream->outer_stride) < step;
    return stream->footprint > 2 * geometry->line_size * stream->span / step;
}

static struct pattern_cursor strided_cursor(const struct geometry *geometry,
                                            const struct stream *stream, double slots) {
    uint64_t step = step_of(stream);
    struct pattern_cursor cursor = {.kind = CURSOR_STRIDED, .levels = {{ceil(slots / step), step}}};
    if (walks_columns(geometry, stream)) {
        uint64_t across = fmax(1, round(fabs((double)stream->outer_stride) / stream->element_size));
        cursor.levels[1] = (struct pattern_level){MAX(step / across, 1), across};
    }
    return cursor;
}

bool cursor_before(const struct geometry *geometry, const struct loop *loop,
                   const struct stream *stream, struct pattern_cursor *cursor) {
    double slots = stream_slots(geometry, stream);
    if (isnan(slots))
        return false;
    if (stream->order == ORDER_STRIDED) {
        *cursor = strided_cursor(geometry, stream, slots);
        return true;
    }
    uint64_t count = visited_slots(geometry, stream, slots);
    bool sorted = stream_is_ordered(stream);
    bool computed = stream->order == ORDER_RANDOM || stream->order == ORDER_DEPENDENT;
    *cursor = (struct pattern_cursor){
        .kind = computed && !sorted && count == slots ? CURSOR_RANDOM : CURSOR_LISTED,
        .slots = slots,
        .count = count,
        .sorted = sorted,
        .prefetch = loop->prefetches && stream->order == ORDER_INDIRECT ? USUAL_PREFETCH : 0,
    };
    return true;
}

/* Swapping the loops would send a stream that now goes along rows down columns instead. */
static bool needs_tiles(const struct geometry *geometry, const struct loop *loop) {
    LIST_EACH(stream, loop->streams)
        if (stream->order == ORDER_STRIDED && !walks_columns(geometry, stream) &&
            fabs((double)stream->outer_stride) > geometry->line_size)
            return true;
    return false;
}

static void change_traversal(const struct geometry *geometry, const struct loop *loop,
                             const struct stream *stream, struct pattern_cursor *cursor) {
    struct pattern_level down = cursor->levels[0], across = cursor->levels[1];
    bool tiled = needs_tiles(geometry, loop);
    if (!walks_columns(geometry, stream)) {
        uint64_t row = fabs((double)stream->outer_stride) / stream->element_size;
        if (!tiled || row <= down.step)
            return;
        across = (struct pattern_level){MAX(down.count * down.step / row, 1), row};
        down.count = row / down.step;
    }
    if (!tiled) {
        cursor->levels[0] = across;
        cursor->levels[1] = down;
        return;
    }
    uint64_t tile = MIN(MAX(geometry->line_size / stream->element_size, MIN_TILE), down.count);
    cursor->levels[0] = (struct pattern_level){tile, down.step};
    cursor->levels[1] = across;
    cursor->levels[2] = (struct pattern_level){down.count / tile, tile * down.step};
}

/* An unrolled loop steps over several rows at once. */
static void change_pitch(const struct stream *stream, uint64_t pitch,
                         struct pattern_cursor *cursor) {
    double elements = ceil((double)pitch / stream->element_size);
    if (elements > 0)
        cursor->levels[0].step = fmax(1, round(cursor->levels[0].step / elements)) * elements;
}

void cursor_after(const struct geometry *geometry, const struct change *change,
                  const struct loop *loop, const struct stream *stream,
                  struct pattern_cursor *cursor) {
    bool strided = cursor->kind == CURSOR_STRIDED;
    if (change_effect(change) == EFFECT_ROW_ORDER && strided)
        change_traversal(geometry, loop, stream, cursor);
    if (!replay_case_concerns(change, stream))
        return;
    if (change_effect(change) == EFFECT_PITCH && strided)
        change_pitch(stream, change->amount, cursor);
    if ((change_effect(change) == EFFECT_SEQUENTIAL || change_effect(change) == EFFECT_SORT) &&
        stream->order == ORDER_INDIRECT)
        cursor->sorted = true; /* the pointers are sorted, and the objects stay where they are */
    else if (change_effect(change) == EFFECT_SEQUENTIAL && !strided)
        *cursor = (struct pattern_cursor){.kind = CURSOR_STRIDED, .levels = {{cursor->count, 1}}};
    if (change_effect(change) == EFFECT_PREFETCH && cursor->kind == CURSOR_LISTED)
        cursor->prefetch = MIN(change->amount ?: USUAL_PREFETCH, MAX_PREFETCH);
}
