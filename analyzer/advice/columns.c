/* Advice for a loop that walks down the columns of a row-major array: `traversal`, or `stride`
 * where the column would stay in cache but for a pitch that sends it all to a few sets. */
#include "analyzer/advice/adviser.h"
#include "analyzer/advice/wording.h"
#include "core/change/column_walk.h"

enum { STRIP_LINES = 4 };
/* A new pitch is so much less work that it is preferred if it saves this part of the most. */
static const double PITCH_SUFFICES = 0.7;

static struct advice advice_for_walk(struct adviser *adviser, enum advice_kind kind,
                                     const struct column_walk *walk) {
    struct advice advice = advice_new(kind, walk->stream->target);
    advice_add_stream(adviser, &advice, walk->loop, walk->stream);
    advice.change.type = walk->stream->type;
    advice.change.stream = walk->stream - walk->loop->streams.items;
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

static void offer_stride(struct adviser *adviser, const struct column_walk *walk, uint64_t pitch) {
    struct profile *profile = adviser->profile;
    const struct geometry *geometry = adviser->geometry;
    struct advice advice = advice_for_walk(adviser, ADVICE_STRIDE, walk);
    double held = column_sets_reached(geometry, walk->pitch, walk->rows) * geometry->l1.size /
                  geometry->line_size;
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
    adviser_offer(adviser, &advice);
}

static void offer_traversal(struct adviser *adviser, const struct column_walk *walk) {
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
    adviser_offer(adviser, &advice);
}

static void advise_on_walk(struct adviser *adviser, const struct column_walk *walk) {
    const struct profile *profile = adviser->profile;
    uint64_t line_size = adviser->geometry->line_size;
    uint64_t odd_pitch = ((walk->pitch + line_size - 1) / line_size | 1) * line_size;
    if (column_saving_by_pitch(profile, walk, odd_pitch) >=
        PITCH_SUFFICES * column_saving_by_rows(profile, walk))
        offer_stride(adviser, walk, odd_pitch);
    else
        offer_traversal(adviser, walk);
}

void advise_on_column_walks(struct adviser *adviser) {
    LIST_EACH(loop, adviser->profile->loops) {
        LIST_EACH(stream, loop->streams) {
            struct column_walk walk;
            if (column_walk_find(adviser->profile, loop, stream, &walk))
                advise_on_walk(adviser, &walk);
        }
    }
}
