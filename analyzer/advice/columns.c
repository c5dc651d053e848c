/* Advice for a loop that walks down the columns of a row-major array: `traversal`, or `stride`
 * where the column would stay in cache but for a pitch that sends it all to a few sets. */
#include "analyzer/advice/adviser.h"
#include "analyzer/advice/wording.h"

enum {
    /* Without an outer stride, touching this many times one column's lines shows the other columns.
     */
    COLUMNS_SEEN = 4,
    ROWS_SIMULATED = 256,
    STRIP_LINES = 4,
};
/* A new pitch is so much less work that it is preferred if it saves this part of the most. */
static const double PITCH_SUFFICES = 0.7;

struct column_walk {
    const struct loop *loop;
    const struct stream *stream;
    uint64_t pitch;
    uint64_t across; /* bytes from one column to the next */
    double rows;
    double share;
};

static bool same_array(const struct profile *profile, const struct stream *a,
                       const struct stream *b) {
    return stream_field(profile, a) == stream_field(profile, b) && a->stride == b->stride;
}

static bool find_walk(const struct profile *profile, const struct loop *loop,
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

/* Caches choose a set by the address within a page, first of all. Returns the part of those sets
 * that a column falls in. */
static double sets_reached(const struct geometry *geometry, uint64_t pitch, double rows) {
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
static double first_fetch_cycles(const struct profile *profile, const struct column_walk *walk) {
    const struct geometry *geometry = &profile->run.geometry;
    struct demand demand = {WALK_DENSE, (double)walk->across / geometry->line_size,
                            .footprint = walk->stream->footprint};
    return demand_cycles(geometry, walk->loop, demand);
}

static double walk_cycles(const struct profile *profile, const struct column_walk *walk,
                          uint64_t pitch) {
    const struct geometry *geometry = &profile->run.geometry;
    double new_pages = MIN(1, (double)pitch / geometry->page_size);
    struct demand column = {
        .walk = WALK_SKIPPING,
        .lines = 1,
        .footprint = walk->rows * geometry->line_size / sets_reached(geometry, pitch, walk->rows),
        .pages = stream_may_miss_tlb(profile, walk->stream) ? walk->rows * new_pages : 0,
        .new_pages = new_pages,
    };
    return demand_cycles(geometry, walk->loop, column) + first_fetch_cycles(profile, walk);
}

static struct advice advice_for_walk(struct adviser *adviser, enum advice_kind kind,
                                     const struct column_walk *walk) {
    struct advice advice = advice_new(kind, walk->stream->target);
    advice_add_stream(adviser, &advice, walk->loop, walk->stream);
    advice.change.type = walk->stream->type;
    advice.lines_before = 1;
    advice.lines_after = (double)walk->across / adviser->geometry->line_size;
    return advice;
}

static struct blanks blanks_for(struct profile *profile, const struct column_walk *walk,
                                uint64_t lines) {
    const struct stream *stream = walk->stream;
    uint64_t size = MAX(stream->element_size, 1), line_size = profile->run.geometry.line_size;
    const char *name = stream->type != NONE ? stream->target : stream_field(profile, stream)->name;
    return (struct blanks){spell_element(profile, stream), spell_name(profile, name),
                           .amount = lines * line_size / MIN(size & -size, line_size)};
}

static void offer_stride(struct adviser *adviser, const struct column_walk *walk, uint64_t pitch,
                         double saving) {
    struct profile *profile = adviser->profile;
    const struct geometry *geometry = adviser->geometry;
    struct advice advice = advice_for_walk(adviser, ADVICE_STRIDE, walk);
    double held =
        sets_reached(geometry, walk->pitch, walk->rows) * geometry->l1.size / geometry->line_size;
    advice.change.amount = pitch;
    advice.why = profile_format(
        profile,
        "%s steps through %s by %s at a time. Addresses that far apart compete for the same cache "
        "sets, where L1 holds only %.0f of the %.0f or so lines in use, so each is evicted before "
        "its next element is wanted. One more line in each row spreads them over all the sets.",
        phrase_opening(profile, walk->loop), stream_field(profile, walk->stream)->name,
        text_bytes(walk->pitch).text, held, walk->rows);
    advice.drawbacks = profile_format(
        profile,
        "Each row takes %s more, and code that takes the rows to be contiguous must change.",
        text_bytes(pitch - walk->pitch).text);
    advice.code =
        snippet_fill(profile, SNIPPET_PITCH, walk->loop->language, blanks_for(profile, walk, 1));
    adviser_offer(adviser, &advice, saving);
}

static void offer_traversal(struct adviser *adviser, const struct column_walk *walk,
                            double saving) {
    struct profile *profile = adviser->profile;
    struct advice advice = advice_for_walk(adviser, ADVICE_TRAVERSAL, walk);
    advice.why = profile_format(
        profile,
        "%s walks down the columns of %s, %s at a step, and uses %s of each line%s. A column of "
        "about %s rows has left the cache before the next one wants the same lines. Along the "
        "rows, an element takes %s.",
        phrase_opening(profile, walk->loop), stream_field(profile, walk->stream)->name,
        text_bytes(walk->pitch).text, text_bytes(walk->across).text,
        walk->pitch >= adviser->geometry->page_size ? ", each on a new page" : "",
        text_count(walk->rows).text, phrase_lines(profile, advice.lines_after));
    advice.drawbacks =
        profile_format(profile,
                       "A value carried down a column needs an array, with one for each column. "
                       "Floating-point sums may round differently in another order.%s",
                       walk->loop->trips ? ""
                                         : " The loop's length is not known: if it goes by small "
                                           "tiles already, there is nothing to gain.");
    advice.code = snippet_fill(profile, SNIPPET_TILES, walk->loop->language,
                               blanks_for(profile, walk, STRIP_LINES));
    adviser_offer(adviser, &advice, saving);
}

static void advise_on_walk(struct adviser *adviser, const struct column_walk *walk) {
    const struct profile *profile = adviser->profile;
    uint64_t line_size = adviser->geometry->line_size;
    uint64_t odd_pitch = ((walk->pitch + line_size - 1) / line_size | 1) * line_size;
    double now = walk_cycles(profile, walk, walk->pitch);
    double by_rows = model_saving(profile, walk->loop, walk->stream, walk->share, now,
                                  first_fetch_cycles(profile, walk));
    double by_pitch = model_saving(profile, walk->loop, walk->stream, walk->share, now,
                                   walk_cycles(profile, walk, odd_pitch));
    if (by_pitch >= PITCH_SUFFICES * by_rows)
        offer_stride(adviser, walk, odd_pitch, by_pitch);
    else
        offer_traversal(adviser, walk, by_rows);
}

void advise_on_column_walks(struct adviser *adviser) {
    LIST_EACH(loop, adviser->profile->loops) {
        LIST_EACH(stream, loop->streams) {
            struct column_walk walk;
            if (find_walk(adviser->profile, loop, stream, &walk))
                advise_on_walk(adviser, &walk);
        }
    }
}
