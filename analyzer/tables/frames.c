/* A frame lasts from one call of the marked function to the same thread's next. Where one thread of
 * a process makes all the calls, the others' work belongs to its frames too. */
#include "analyzer/tables/frames.h"

#include "analyzer/tables/field_sums.h"

#include <math.h>

enum { SLOWEST_MAX = 20, OUTLINE_MAX = 600, FIELDS_MAX = 8 };
/* A field is named if its extra cost is this many standard errors, and this part of the most. */
static const double STANDARD_ERRORS = 2, OF_THE_MOST = 0.1;

struct span {
    uint64_t from, to, earlier;
    uint32_t pid, tid;
    int64_t number;
    GArray *samples; /* its thread's or its process's, in time order */
};

static void *thread_key(uint32_t pid, uint32_t tid) {
    return GSIZE_TO_POINTER((gsize)pid << 32 | tid);
}

static int by_thread(const void *left, const void *right) {
    const struct frame_start *a = left, *b = right;
    return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->time, b->time) ?: COMPARE(b->earlier, a->earlier);
}

static int by_start(const void *a, const void *b) {
    return COMPARE(((const struct span *)a)->from, ((const struct span *)b)->from);
}

static double seconds_of(const struct span *span) {
    return (double)(span->to - span->from + span->earlier) / 1e9;
}

static int by_length(const void *a, const void *b) {
    return COMPARE(seconds_of(b), seconds_of(a));
}

static GArray *find_spans(const struct recording *recording, const struct sample_filter *filter) {
    g_autoptr(GArray) starts = g_array_copy(recording->frame_starts);
    g_array_sort(starts, by_thread);
    GArray *spans = g_array_new(false, false, sizeof(struct span));
    int64_t number = 0;
    for (guint i = 1; i < starts->len; i++) {
        const struct frame_start *next = &g_array_index(starts, struct frame_start, i),
                                 *start = next - 1;
        number = start->pid == next->pid && start->tid == next->tid ? number + 1 : 0;
        struct span span = {start->time, next->time, start->earlier - next->earlier,
                            start->pid,  start->tid, number,
                            NULL};
        /* A range that was copied from a report has been rounded. */
        uint64_t slack = (span.to - span.from) / 100;
        if (number && filter_passes(filter, span.from + slack, span.pid, span.tid) &&
            filter_passes(filter, span.to - slack, span.pid, span.tid))
            g_array_append_val(spans, span);
    }
    return spans;
}

/* Returns the owner of the spans' samples. A whole process has the thread 0. */
static GHashTable *deal_samples(const struct cost_table *cost_table, GArray *spans) {
    GHashTable *lanes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    struct span *all = (struct span *)(void *)spans->data;
    for (guint first = 0, end = 0; first < spans->len; first = end) {
        while (end < spans->len && all[end].pid == all[first].pid)
            end++;
        for (guint i = first; i < end; i++) {
            void *key = thread_key(all[i].pid, all[first].tid == all[end - 1].tid ? 0 : all[i].tid);
            if (!(all[i].samples = g_hash_table_lookup(lanes, key)))
                g_hash_table_insert(lanes, key,
                                    all[i].samples = g_array_new(false, false, sizeof(uint32_t)));
        }
    }
    LIST_EACH(index, cost_table->samples) {
        const struct sample *sample = cost_table_sample(cost_table, *index);
        GArray *lane = g_hash_table_lookup(lanes, thread_key(sample->pid, 0))
                           ?: g_hash_table_lookup(lanes, thread_key(sample->pid, sample->tid));
        if (lane)
            g_array_append_val(lane, *index);
    }
    return lanes;
}

static void add_span(struct field_sums *sums, const struct span *span) {
    const struct cost_table *cost_table = sums->tables->cost_table;
    const uint32_t *samples = (const uint32_t *)(void *)span->samples->data;
    size_t low = 0, high = span->samples->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cost_table_sample(cost_table, samples[middle])->time < span->from)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < span->samples->len && cost_table_sample(cost_table, samples[low])->time < span->to;
         low++)
        field_sums_add(sums, samples[low]);
}

static int by_excess(const void *left, const void *right) {
    const struct frame_field *a = left, *b = right;
    return COMPARE(b->cost - b->usual, a->cost - a->usual);
}

/* The sums are over `frames` frames, and `usual` is for one. */
static GArray *dearer_fields(const struct field_sums *sums, double frames, const double *usual) {
    const struct cost_table *cost_table = sums->tables->cost_table;
    double sample = cost_table->run_weight / (double)MAX(cost_table->samples.count, 1);
    GArray *fields = g_array_new(false, false, sizeof(struct frame_field));
    ARRAY_EACH(const int32_t, field, sums->touched) {
        double sum = sums->of_field[*field], expected = frames * usual[*field];
        struct frame_field found = {*field, sum / frames, usual[*field]};
        if (sum - expected > STANDARD_ERRORS * sqrt(fmax(expected, sample) * sample))
            g_array_append_val(fields, found);
    }
    g_array_sort(fields, by_excess);
    const struct frame_field *all = (const struct frame_field *)(void *)fields->data;
    guint count = 0;
    while (count < MIN(fields->len, FIELDS_MAX) &&
           all[count].cost - all[count].usual >= OF_THE_MOST * (all->cost - all->usual))
        count++;
    return g_array_set_size(fields, count);
}

static struct program_frame frame_of(const struct span *span) {
    return (struct program_frame){span->number, span->tid, (double)span->from / 1e9,
                                  seconds_of(span), .running = NAN};
}

static void write_outline(struct profile *profile, GArray *spans) {
    g_array_sort(spans, by_start);
    size_t each = (spans->len + OUTLINE_MAX - 1) / OUTLINE_MAX;
    PROFILE_RESERVE(profile, profile->frames.outline, (spans->len + each - 1) / each);
    for (guint i = 0; i < spans->len; i++) {
        const struct span *span = &g_array_index(spans, struct span, i);
        struct program_frame *longest = &profile->frames.outline.items[i / each];
        *longest = seconds_of(span) >= longest->seconds ? frame_of(span) : *longest;
    }
}

/* The spans are the longest first. */
static void write_slowest(struct tables *tables, const struct span *spans) {
    struct profile *profile = tables->profile;
    struct program_frames *frames = &profile->frames;
    SCOPED(field_sums) usual = field_sums_new(tables);
    SCOPED(field_sums) sums = field_sums_new(tables);
    for (int64_t i = 0; i < frames->count; i++)
        add_span(i < frames->slow_count ? sums : usual, &spans[i]);
    ARRAY_EACH(const int32_t, field, usual->touched)
        usual->of_field[*field] /= (double)(frames->count - frames->slow_count);
    g_autoptr(GArray) in_slow = dearer_fields(sums, (double)frames->slow_count, usual->of_field);
    PROFILE_FILL(profile, frames->slow_fields, in_slow);
    PROFILE_RESERVE(profile, frames->slowest, CLAMP(frames->slow_count, 1, SLOWEST_MAX));
    for (size_t i = 0; i < frames->slowest.count; i++) {
        struct program_frame *frame = &frames->slowest.items[i];
        *frame = frame_of(&spans[i]);
        field_sums_empty(sums);
        add_span(sums, &spans[i]);
        frame->running = profile->run.source == SOURCE_TIMER ? sums->all / 1e9 : NAN;
        g_autoptr(GArray) fields = dearer_fields(sums, 1, usual->of_field);
        PROFILE_FILL(profile, frame->fields, fields);
    }
}

void frames_write(struct tables *tables, const struct sample_filter *filter) {
    const struct recording *recording = tables->cost_table->recording;
    struct program_frames *frames = &tables->profile->frames;
    g_autoptr(GArray) spans = find_spans(recording, filter);
    if (!spans->len || !(recording->run.abilities & RUN_MARKS_FRAMES))
        return;
    g_autoptr(GHashTable) lanes G_GNUC_UNUSED = deal_samples(tables->cost_table, spans);
    write_outline(tables->profile, spans);
    g_array_sort(spans, by_length);
    const struct span *all = (const struct span *)(void *)spans->data;
    frames->count = spans->len;
    frames->median = seconds_of(&all[spans->len / 2]);
    frames->p99 = seconds_of(&all[spans->len / 100]);
    while (seconds_of(&all[frames->slow_count]) > SLOW_FRAME * frames->median)
        frames->slow_count++;
    write_slowest(tables, all);
}
