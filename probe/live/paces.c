#include "probe/live/paces.h"

#include <math.h>

enum {
    THREAD_SLOTS = 251,
    LOOP_SLOTS = 251,
    PERIODS_A_FLUSH = 2000,
    RECORDED_SAMPLES_MIN = 4,
    LOOPS_MAX = 1 << 14,
};
/* A longer gap between samples, in periods, was not all spent running. */
static const double GAP_MAX = 1.5;
/* No loop is faster, in iterations a nanosecond, or longer. */
static const double RATE_MAX = 16, TRIPS_MAX = 0x1p40;
static const double BRIEF_PART = 0.15;

struct moment {
    uint32_t tid;
    uint64_t time;
    struct progress_in_loops progress;
};

struct paces {
    struct record_sink sink;
    uint64_t period, flushed_at, now;
    GHashTable *loops; /* struct pace */
    struct briefness {
        uint64_t loop;
        uint32_t pid;
        double part; /* of its latest samples, those that it did not go on to */
    } briefness[LOOP_SLOTS];
    struct moment latest[THREAD_SLOTS], last_hit;
};

static guint pace_hash(const void *key) {
    const struct pace *pace = key;
    return ((pace->loop * 31 + pace->outer) * 31 + pace->pid) * 0x9e3779b97f4a7c15 >> 32;
}

static gboolean pace_equal(const void *left, const void *right) {
    const struct pace *a = left, *b = right;
    return a->loop == b->loop && a->outer == b->outer && a->pid == b->pid;
}

struct paces *paces_new(struct record_sink sink, uint64_t period) {
    struct paces *paces = g_new0(struct paces, 1);
    paces->sink = sink;
    paces->period = period;
    paces->loops = g_hash_table_new_full(pace_hash, pace_equal, g_free, NULL);
    return paces;
}

static gboolean put_if_sampled(void *key, G_GNUC_UNUSED void *value, void *context) {
    const struct paces *paces = context;
    struct record record = {RECORD_PACE, .pace = *(const struct pace *)key};
    if (record.pace.samples < RECORDED_SAMPLES_MIN)
        return g_hash_table_size(paces->loops) > LOOPS_MAX;
    record.pace.time = paces->now;
    paces->sink.put(paces->sink.context, &record);
    return true;
}

void paces_free(struct paces *paces) {
    g_hash_table_foreach_remove(paces->loops, put_if_sampled, paces);
    g_hash_table_unref(paces->loops);
    g_free(paces);
}

static struct pace *pace_of(struct paces *paces, uint32_t pid,
                            const struct progress_in_loops *progress, int loop) {
    bool has_outer = loop + 1 < progress->count && !progress->loops[loop + 1].has_uncounted_inside;
    struct pace key = {.loop = progress->loops[loop].header,
                       .outer = has_outer ? progress->loops[loop + 1].header : 0,
                       .pid = pid};
    struct pace *pace = g_hash_table_lookup(paces->loops, &key);
    if (!pace)
        g_hash_table_add(paces->loops, pace = g_memdup2(&key, sizeof key));
    return pace;
}

static const struct loop_position *reading_of(const struct progress_in_loops *progress,
                                              uint64_t header) {
    for (int i = 0; i < progress->count; i++)
        if (progress->loops[i].header == header && progress->loops[i].is_read)
            return &progress->loops[i];
    return NULL;
}

bool progress_between(const struct progress_in_loops *earlier,
                      const struct progress_in_loops *later, int loop, double *iterations) {
    for (int i = later->count - 1; i >= loop; i--) {
        const struct loop_position *before = reading_of(earlier, later->loops[i].header);
        if (!before || !later->loops[i].is_read)
            continue;
        *iterations = round(before->left - later->loops[i].left);
        if (i == loop)
            return true;
        if (*iterations != 0) {
            *iterations = -1;
            return true;
        }
    }
    return false;
}

/* Returns the iterations, or a number below 0 unless the loop went on. */
static double count_pair(struct pairs *pairs, const struct moment *earlier,
                         const struct moment *later, int loop) {
    double iterations;
    if (!progress_between(&earlier->progress, &later->progress, loop, &iterations))
        return -1;
    bool went_on =
        iterations >= 0 && iterations <= RATE_MAX * (double)(later->time - earlier->time);
    pairs->onward += went_on;
    pairs->again += !went_on;
    return went_on ? iterations : -1;
}

static bool precedes(const struct paces *paces, const struct moment *earlier,
                     const struct moment *later) {
    return earlier->tid == later->tid && earlier->time < later->time &&
           (double)(later->time - earlier->time) <= GAP_MAX * (double)paces->period;
}

static void note_briefness(struct paces *paces, const struct pace *pace, bool has_ended) {
    struct briefness *slot = &paces->briefness[pace->loop % LOOP_SLOTS];
    if (slot->loop != pace->loop || slot->pid != pace->pid)
        *slot = (struct briefness){pace->loop, pace->pid, 0};
    slot->part += (has_ended - slot->part) / 16;
}

bool paces_find_brief(const struct paces *paces, uint32_t pid, uint64_t loop) {
    const struct briefness *slot = &paces->briefness[loop % LOOP_SLOTS];
    return slot->loop == loop && slot->pid == pid && slot->part > BRIEF_PART;
}

void paces_add_sample(struct paces *paces, const struct sample *sample,
                      const struct progress_in_loops *progress) {
    struct moment now = {sample->tid, sample->time, *progress},
                  *before = &paces->latest[sample->tid % THREAD_SLOTS];
    bool follows_hit =
        precedes(paces, &paces->last_hit, &now) && paces->last_hit.time > before->time;
    for (int loop = 0; loop < progress->count; loop++) {
        struct pace *pace = pace_of(paces, sample->pid, progress, loop);
        const struct loop_position *position = &progress->loops[loop];
        pace->samples++;
        if (position->is_read && position->is_bounded && position->left > -1 &&
            position->left < TRIPS_MAX) {
            pace->bounded++;
            pace->left += (uint64_t)lround(fmax(position->left, 0));
        }
        if (follows_hit)
            count_pair(&pace->uneven, &paces->last_hit, &now, loop);
        double iterations = !follows_hit && precedes(paces, before, &now)
                                ? count_pair(&pace->timed, before, &now, loop)
                                : -1;
        if (iterations >= 0) {
            pace->iterations += (uint64_t)iterations;
            pace->nanoseconds += now.time - before->time;
        }
        if (!loop && position->is_bounded && !follows_hit)
            note_briefness(paces, pace, iterations < 0);
    }
    *before = now;
    paces->now = MAX(paces->now, now.time);
    if (paces->now - paces->flushed_at >= PERIODS_A_FLUSH * paces->period) {
        g_hash_table_foreach_remove(paces->loops, put_if_sampled, paces);
        paces->flushed_at = paces->now;
    }
}

void paces_add_hit(struct paces *paces, const struct hit *hit,
                   const struct progress_in_loops *progress) {
    paces->last_hit = (struct moment){hit->tid, hit->time, *progress};
}
