#include "report/describe/frames.h"

#include "report/describe/words.h"
#include "report/page/figures.h"

static const struct column frame_columns[] = {
    {"frame", FORMAT_WORD, NEED_ALWAYS},
    {"at", FORMAT_WORD, NEED_HIGH},
    {"took", FORMAT_WORD, NEED_ALWAYS},
    {"on a CPU", FORMAT_WORD, NEED_MEDIUM},
    {"costs more than usual", FORMAT_NAME, NEED_ALWAYS},
};

static struct value seconds_value(struct table *table, double seconds, enum role role) {
    return isnan(seconds) ? UNKNOWN
                          : TEXT(table_text(table, "%s", figure_seconds(seconds).text), role);
}

static struct value cost_value(struct table *table, const struct profile *profile, double cost) {
    return profile->run.source == SOURCE_TIMER
               ? seconds_value(table, cost / 1e9, ROLE_PLAIN)
               : TEXT(table_text(table, "%s cycles", text_count(cost).text), ROLE_PLAIN);
}

static struct value first_field(const struct profile *profile, const struct frame_field *fields,
                                size_t count) {
    return count ? TEXT(field_title(profile, fields->field), ROLE_PLAIN)
                 : TEXT("no field", ROLE_DIM);
}

static void add_slowest(struct table *table, const struct profile *profile, size_t count) {
    for (size_t i = 0; i < MIN(profile->frames.slowest.count, count); i++) {
        const struct program_frame *frame = &profile->frames.slowest.items[i];
        TABLE_ADD(table, place_at(PLACE_SLOW_FRAME, i),
                  TEXT(table_text(table, "#%" G_GINT64_FORMAT, frame->number), ROLE_PLAIN),
                  TEXT(table_text(table, "%.3f s", frame->from), ROLE_DIM),
                  seconds_value(table, frame->seconds,
                                frame->seconds > SLOW_FRAME * profile->frames.median ? ROLE_BAD
                                                                                     : ROLE_PLAIN),
                  seconds_value(table, frame->running, ROLE_PLAIN),
                  first_field(profile, frame->fields.items, frame->fields.count));
    }
}

struct table *list_slow_frames(const struct profile *profile) {
    const struct program_frames *frames = &profile->frames;
    struct table *table = TABLE_NEW(frame_columns);
    if (frames->count)
        TABLE_ADD(table, place_at(PLACE_FRAMES, 0), TEXT("median", ROLE_STRONG), UNKNOWN,
                  seconds_value(table, frames->median, ROLE_PLAIN), UNKNOWN, UNKNOWN);
    add_slowest(table, profile, SIZE_MAX);
    return table;
}

static void put_fields(struct page *page, const struct profile *profile, const char *title,
                       const struct frame_field *fields, size_t count) {
    const struct column columns[] = {{"field", FORMAT_NAME, NEED_ALWAYS},
                                     {title, FORMAT_WORD, NEED_ALWAYS},
                                     {"in a usual one", FORMAT_WORD, NEED_ALWAYS}};
    SCOPED(table) table = TABLE_NEW(columns);
    for (size_t i = 0; i < count; i++)
        TABLE_ADD(table, place_at(PLACE_NONE, 0),
                  TEXT(field_title(profile, fields[i].field), ROLE_STRONG),
                  cost_value(table, profile, fields[i].cost),
                  cost_value(table, profile, fields[i].usual));
    if (count) {
        table_put(table, page);
        return;
    }
    page_flow(
        page, 2, ROLE_PLAIN,
        "  No field clearly costs more there than in a usual frame: the time went to computing "
        "or waiting, or the frames are too brief for the samples.");
    page_end(page);
}

void describe_frames(struct page *page, const struct profile *profile, size_t slowest) {
    const struct program_frames *frames = &profile->frames;
    page_heading(page, "Frames", "from one call to the next; measured");
    page_flowf(
        page, 2, ROLE_PLAIN, "  %s of %s: median %s, p99 %s; %s took over %.1f times the median.",
        figure_counted((double)frames->count, "frame").text, profile->run.frame_function,
        figure_seconds(frames->median).text, figure_seconds(frames->p99).text,
        frames->slow_count ? figure_integer((double)frames->slow_count).text : "none", SLOW_FRAME);
    page_end(page);
    if (!frames->slow_count)
        return;
    put_fields(page, profile, "in a slow frame", frames->slow_fields.items,
               frames->slow_fields.count);
    SCOPED(table) table = TABLE_NEW(frame_columns);
    add_slowest(table, profile, slowest);
    if (table_rows(table)) {
        page_gap(page);
        table_put(table, page);
    }
}

void describe_slow_frame(struct page *page, const struct profile *profile, int32_t index) {
    const struct program_frame *frame = &profile->frames.slowest.items[index];
    page_flowf(page, 0, ROLE_HEADING, "Frame %" G_GINT64_FORMAT " of thread %u", frame->number,
               frame->tid);
    page_flowf(page, 2, ROLE_PLAIN, "  took %s, where the median is %s (measured)",
               figure_seconds(frame->seconds).text, figure_seconds(profile->frames.median).text);
    page_end(page);
    put_fields(page, profile, "in this frame", frame->fields.items, frame->fields.count);
}
