#include "analyzer/tables/timeline.h"

#include "analyzer/tables/field_sums.h"
#include "analyzer/tables/phases.h"
#include "analyzer/tables/summary.h"

enum { SLICES_MAX = 120, SLICE_SAMPLES = 40, SLICE_NS_MIN = 1000000, LISTED_MAX = 12 };

/* 1, 2 or 5 times a power of ten. */
static uint64_t slice_length(uint64_t span, size_t samples) {
    uint64_t wanted = span / CLAMP(samples / SLICE_SAMPLES, 1, SLICES_MAX - 1),
             length = SLICE_NS_MIN;
    for (int step = 0; length < wanted && length < UINT64_MAX / 4; step++)
        length = step % 3 == 1 ? length / 2 * 5 : length * 2;
    return length;
}

static int by_share(const void *a, const void *b) {
    const struct slice_thread *left = a, *right = b;
    return COMPARE(right->share, left->share) ?: COMPARE(left->tid, right->tid);
}

static void add_to_thread(GArray *threads, GHashTable *numbers, uint32_t tid, double cost) {
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GUINT_TO_POINTER(tid)));
    if (!number) {
        number = g_array_append_vals(threads, &(struct slice_thread){tid, "", 0}, 1)->len;
        g_hash_table_insert(numbers, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(number));
    }
    g_array_index(threads, struct slice_thread, number - 1).share += cost;
}

static void fill_slice(struct field_sums *sums, const uint32_t *samples, size_t count,
                       GHashTable *names, struct slice *slice) {
    struct profile *profile = sums->tables->profile;
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(struct slice_thread));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    field_sums_empty(sums);
    for (size_t i = 0; i < count; i++) {
        double cost = field_sums_add(sums, samples[i]);
        if (cost > 0)
            add_to_thread(threads, numbers,
                          cost_table_sample(sums->tables->cost_table, samples[i])->tid, cost);
    }
    slice->share = tables_share(sums->tables, sums->memory);
    field_sums_sort(sums);
    PROFILE_RESERVE(profile, slice->fields, MIN(sums->touched->len, LISTED_MAX));
    for (size_t i = 0; i < slice->fields.count; i++) {
        int32_t field = g_array_index(sums->touched, int32_t, i);
        slice->fields.items[i] =
            (struct slice_field){field, MIN(sums->of_field[field] / sums->memory, 1)};
    }
    g_array_sort(threads, by_share);
    g_array_set_size(threads, MIN(threads->len, LISTED_MAX));
    PROFILE_FILL(profile, slice->threads, threads);
    LIST_EACH(thread, slice->threads) {
        thread->name =
            profile_text(profile, g_hash_table_lookup(names, GUINT_TO_POINTER(thread->tid)));
        thread->share = MIN(thread->share / sums->memory, 1);
    }
}

static struct mix mix_of(const struct field_sums *sums, size_t samples) {
    double scale = sums->all > 0 ? (double)samples / sums->all : 0;
    struct mix mix = {
        {[MIX_OTHER] = scale * sums->memory, [MIX_NO_ACCESS] = scale * (sums->all - sums->memory)}};
    for (size_t i = 0; i < MIN(sums->tables->profile->fields.count, MIX_FIELDS); i++)
        mix.samples[MIX_OTHER] -= mix.samples[i] = scale * sums->of_field[i];
    return mix;
}

void timeline_write(struct tables *tables, const struct sample_filter *filter) {
    struct profile *profile = tables->profile;
    const struct cost_table *cost_table = tables->cost_table;
    struct range span = summary_span(cost_table, filter);
    if (profile->run.source == SOURCE_SIM || !cost_table->samples.count || span.start == span.end)
        return;
    uint64_t length = slice_length(span.end - span.start, cost_table->samples.count),
             first = span.start / length;
    PROFILE_RESERVE(profile, profile->timeline,
                    MIN((span.end - 1) / length - first + 1, SLICES_MAX + 1));
    SCOPED(field_sums) sums = field_sums_new(tables);
    g_autoptr(GHashTable) names = recording_thread_names(cost_table->recording);
    struct mix mixes[SLICES_MAX + 1];
    const uint32_t *next = cost_table->samples.items, *end = next + cost_table->samples.count;
    for (size_t i = 0; i < profile->timeline.count; i++) {
        bool is_last = i + 1 == profile->timeline.count;
        uint64_t until = is_last ? span.end : (first + i + 1) * length;
        const uint32_t *samples = next;
        while (next < end && (is_last || cost_table_sample(cost_table, *next)->time < until))
            next++;
        struct slice *slice = &profile->timeline.items[i];
        slice->from = (double)MAX((first + i) * length, span.start) / 1e9;
        slice->to = (double)until / 1e9;
        fill_slice(sums, samples, next - samples, names, slice);
        mixes[i] = mix_of(sums, next - samples);
    }
    uint32_t phases[SLICES_MAX + 1] = {0};
    phases_find(mixes, profile->timeline.count, phases);
    for (size_t i = 0; i < profile->timeline.count; i++)
        profile->timeline.items[i].phase = phases[i];
}
