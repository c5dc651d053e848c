#include "cli/run/excerpt.h"

#include "core/base/list.h"

#include <inttypes.h>

enum { SLICE_NS = 8000000, HALVINGS_MAX = 32 };

struct excerpt {
    struct recording *recording;
    struct record_sink next;
    size_t samples_max;
    uint64_t samples_seen;
    unsigned halvings;
};

struct excerpt *excerpt_new(size_t samples_max, struct record_sink next) {
    struct excerpt *excerpt = g_new(struct excerpt, 1);
    *excerpt =
        (struct excerpt){.recording = recording_new(), .next = next, .samples_max = samples_max};
    return excerpt;
}

void excerpt_free(struct excerpt *excerpt) {
    g_clear_pointer(&excerpt->recording, recording_free);
    g_free(excerpt);
}

/* By the golden ratio, which spreads the slices evenly and keeps step with no loop. */
static bool keeps(const struct excerpt *excerpt, const struct sample *sample) {
    uint64_t place = (sample->time / SLICE_NS + 1) * 0x9e3779b97f4a7c15;
    return place <= UINT64_MAX >> excerpt->halvings;
}

static void halve(struct excerpt *excerpt) {
    GArray *samples = excerpt->recording->samples;
    size_t kept = 0;
    excerpt->halvings++;
    ARRAY_EACH(struct sample, sample, samples) {
        if (keeps(excerpt, sample))
            g_array_index(samples, struct sample, kept++) = *sample;
    }
    g_array_set_size(samples, kept);
}

static bool wants(struct excerpt *excerpt, const struct record *record) {
    /* A busy server may start millions of threads, of which nothing more is ever known. */
    if (record->kind == RECORD_THREAD)
        return *record->thread.name || record->thread.tls_base;
    if (record->kind != RECORD_SAMPLE)
        return true;
    excerpt->samples_seen++;
    while (excerpt->recording->samples->len >= excerpt->samples_max &&
           excerpt->halvings < HALVINGS_MAX)
        halve(excerpt);
    return keeps(excerpt, &record->sample);
}

static void put(void *context, const struct record *record) {
    struct excerpt *excerpt = context;
    excerpt->next.put(excerpt->next.context, record);
    if (wants(excerpt, record))
        recording_add(excerpt->recording, record);
}

struct record_sink excerpt_sink(struct excerpt *excerpt) {
    return (struct record_sink){put, excerpt};
}

struct recording *excerpt_finish(struct excerpt *excerpt) {
    struct recording *recording = g_steal_pointer(&excerpt->recording);
    if (!excerpt->halvings)
        return recording;
    double scale = (double)excerpt->samples_seen / MAX(recording->samples->len, 1);
    ARRAY_EACH(struct sample, sample, recording->samples) {
        sample->weight = (uint64_t)((double)sample->weight * scale);
    }
    g_autofree char *note = g_strdup_printf(
        "to spare the machine's memory, this profile counts %u of the file's %" PRIu64
        " samples, from all over the run; dodprof report --reanalyze analyses them all",
        recording->samples->len, excerpt->samples_seen);
    recording_add(recording, &(struct record){RECORD_NOTE, .note.text = note});
    return recording;
}
