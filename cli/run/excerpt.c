#include "cli/run/excerpt.h"

#include "core/base/list.h"

#include <inttypes.h>

enum { SLICE_NS = 8000000, HALVINGS_MAX = 32, FRAME_STARTS_MAX = 1 << 19 };

/* Records of one kind, each of which begins with its time. */
struct thinned {
    GArray *items;
    size_t most;
    uint64_t seen;
    unsigned halvings;
    GArray *touches; /* of bursts, which go with them */
};

enum { SAMPLES, FAULTS, HITS, PATHS, PACES, DEEP_SAMPLES, BURSTS, THINNED_KINDS };

struct excerpt {
    struct recording *recording;
    struct record_sink next;
    struct thinned kinds[THINNED_KINDS];
    bool has_latest_burst;
};

struct excerpt *excerpt_new(size_t samples_max, struct record_sink next) {
    struct recording *recording = recording_new();
    size_t few = MAX(samples_max / 16, 1);
    struct excerpt excerpt = {recording,
                              next,
                              {[SAMPLES] = {.items = recording->samples, .most = samples_max},
                               [FAULTS] = {.items = recording->faults, .most = few},
                               [HITS] = {.items = recording->hits, .most = 4 * few},
                               [PATHS] = {.items = recording->paths, .most = few},
                               [PACES] = {.items = recording->paces, .most = few},
                               [DEEP_SAMPLES] = {.items = recording->deep_samples, .most = few},
                               [BURSTS] = {.items = recording->bursts,
                                           .most = MAX(few / 4, 1),
                                           .touches = recording->touches}},
                              false};
    return g_memdup2(&excerpt, sizeof excerpt);
}

void excerpt_free(struct excerpt *excerpt) {
    g_clear_pointer(&excerpt->recording, recording_free);
    g_free(excerpt);
}

/* By the golden ratio, which spreads the slices evenly and keeps step with no loop. */
static bool keeps(const struct thinned *thinned, const void *item) {
    uint64_t place = (*(const uint64_t *)item / SLICE_NS + 1) * 0x9e3779b97f4a7c15;
    return place <= UINT64_MAX >> thinned->halvings;
}

static void halve(struct thinned *thinned) {
    GArray *items = thinned->items;
    size_t count = 0, size = g_array_get_element_size(items);
    g_autofree uint32_t *places = g_new(uint32_t, items->len + 1);
    thinned->halvings++;
    for (size_t i = 0; i < items->len; i++) {
        places[i] = keeps(thinned, items->data + i * size) ? count : UINT32_MAX;
        if (places[i] != UINT32_MAX)
            memmove(items->data + count++ * size, items->data + i * size, size);
    }
    g_array_set_size(items, count);
    if (thinned->touches)
        ARRAY_KEEP(struct touch, touch, thinned->touches,
                   (touch->burst = places[touch->burst]) != UINT32_MAX);
}

static bool admits(struct thinned *thinned, const void *item) {
    thinned->seen++;
    while (thinned->items->len >= thinned->most && thinned->halvings < HALVINGS_MAX)
        halve(thinned);
    return keeps(thinned, item);
}

static bool wants(struct excerpt *excerpt, const struct record *record) {
    switch (record->kind) {
    case RECORD_THREAD:
        /* A busy server may start millions of threads, of which nothing more is ever known. */
        return *record->thread.name || record->thread.tls_base;
    case RECORD_SAMPLE:
        return admits(&excerpt->kinds[SAMPLES], &record->sample);
    case RECORD_FAULT:
        return admits(&excerpt->kinds[FAULTS], &record->sample);
    case RECORD_HIT:
        return admits(&excerpt->kinds[HITS], &record->hit);
    case RECORD_PATH:
        return admits(&excerpt->kinds[PATHS], &record->path);
    case RECORD_PACE:
        return admits(&excerpt->kinds[PACES], &record->pace);
    case RECORD_DEEP_SAMPLE:
        return admits(&excerpt->kinds[DEEP_SAMPLES], &record->deep_sample);
    case RECORD_FRAME_START:
        return excerpt->recording->frame_starts->len < FRAME_STARTS_MAX;
    case RECORD_BURST:
        return excerpt->has_latest_burst = admits(&excerpt->kinds[BURSTS], &record->burst);
    case RECORD_TOUCH:
        return excerpt->has_latest_burst;
    default:
        return true;
    }
}

static void put(void *context, const struct record *record) {
    struct excerpt *excerpt = context;
    excerpt->next.put(excerpt->next.context, record);
    if (!wants(excerpt, record))
        return;
    struct record own = *record;
    /* A watcher puts each burst's touches right after it. */
    if (own.kind == RECORD_TOUCH)
        own.touch.burst = excerpt->recording->bursts->len - 1;
    recording_add(excerpt->recording, &own);
}

struct record_sink excerpt_sink(struct excerpt *excerpt) {
    return (struct record_sink){put, excerpt};
}

static uint64_t scaled(const struct thinned *thinned, uint64_t amount) {
    return (uint64_t)((double)amount * (double)thinned->seen / MAX(thinned->items->len, 1));
}

struct recording *excerpt_finish(struct excerpt *excerpt) {
    struct recording *recording = g_steal_pointer(&excerpt->recording);
    ARRAY_EACH(struct sample, fault, recording->faults)
        fault->period = scaled(&excerpt->kinds[FAULTS], fault->period);
    ARRAY_EACH(struct pace, pace, recording->paces) {
        uint64_t *counts[] = {&pace->samples, &pace->timed.onward, &pace->timed.again,
                              &pace->uneven.onward, &pace->uneven.again};
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
            *counts[i] = scaled(&excerpt->kinds[PACES], *counts[i]);
    }
    if (!excerpt->kinds[SAMPLES].halvings)
        return recording;
    ARRAY_EACH(struct sample, sample, recording->samples) {
        sample->weight = scaled(&excerpt->kinds[SAMPLES], sample->weight);
        sample->period = scaled(&excerpt->kinds[SAMPLES], sample->period);
    }
    g_autofree char *note = g_strdup_printf(
        "to spare the machine's memory, this profile counts %u of the file's %" PRIu64
        " samples, from all over the run; dodprof report --reanalyze analyses them all",
        recording->samples->len, excerpt->kinds[SAMPLES].seen);
    recording_add(recording, &(struct record){RECORD_NOTE, .note.text = note});
    return recording;
}
