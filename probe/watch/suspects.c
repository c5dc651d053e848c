#include "probe/watch/suspects.h"

#include "core/base/list.h"
#include "probe/target/clock.h"

#include <stdlib.h>

enum {
    WINDOW_SAMPLES = 4096,
    TALLY_SLOTS = 2 * WINDOW_SAMPLES,
    LINE_BYTES_MAX = 256,
    HISTORIES_MAX = 4096,
    /* Samples seldom show both sides of a fight, so a line may be suspect for its cost alone. */
    LONE_SAMPLES_MIN = 4,
    LONE_PERCENT_MIN = 1,
    CONTESTED_PRIORITY = 8,
    EAGER_ROUNDS = 2, /* over a line that is transferred, before it first rests */
    REST_DOUBLINGS_MAX = 3,
    HITS_EACH = 32,
    RETRIES_MAX = 2, /* each with twice the hits, and twice as long */
    USUAL_THREADS = 8,
};
G_STATIC_ASSERT(WATCHPOINTS *(HITS_EACH << RETRIES_MAX) <= BURST_HITS_MAX);
#define WINDOW_NS NS_IN_SECOND
#define REST_NS (200 * NS_IN_MS)

struct sighting {
    uint64_t time;
    struct location line; /* its space is 0 if the sample has no address */
    uint64_t address;
    uint32_t pid, tid;
    uint16_t cpu;
    uint8_t offset;
    bool writes;
    bool is_faint; /* the line need not be what the thread waited for */
};

/* The recent sightings of one line. */
struct tally {
    const struct sighting *latest; /* NULL for a free slot */
    uint32_t count, faint;
    bool shared, written;
};

struct history {
    struct location line;
    uint32_t bursts, rounds, retries;
    bool changed_hands, was_quiet;
    uint64_t rests_until;
    /* At its last burst. */
    bool was_contested;
    double share;
    bool covered[LINE_BYTES_MAX];                    /* in this round, by a span's first byte */
    uint8_t grain[LINE_BYTES_MAX / WATCH_BYTES_MAX]; /* the size of each word's spans */
};

struct suspects {
    uint32_t line_size;
    struct address_spaces *data;
    struct sighting window[WINDOW_SAMPLES];
    uint64_t added, added_when_threaded;
    GHashTable *histories; /* by line */
    size_t recent;         /* the sightings that are tallied */
    struct tally tallies[TALLY_SLOTS];
};

static guint line_hash(const void *key) {
    const struct location *line = key;
    return (line->offset + line->space) * 0x9e3779b97f4a7c15 >> 32;
}

static gboolean line_equal(const void *a, const void *b) {
    return locations_equal(*(const struct location *)a, *(const struct location *)b);
}

struct suspects *suspects_new(uint32_t line_size, struct address_spaces *data) {
    struct suspects *suspects = g_new0(struct suspects, 1);
    suspects->line_size = MIN(line_size, LINE_BYTES_MAX);
    suspects->data = data;
    suspects->histories = g_hash_table_new_full(line_hash, line_equal, g_free, NULL);
    return suspects;
}

void suspects_free(struct suspects *suspects) {
    g_hash_table_unref(suspects->histories);
    g_free(suspects);
}

/* Age 0 is the latest. NULL past the oldest. */
static const struct sighting *sighting_of_age(const struct suspects *suspects, size_t age) {
    if (age >= MIN(suspects->added, WINDOW_SAMPLES))
        return NULL;
    return &suspects->window[(suspects->added - 1 - age) % WINDOW_SAMPLES];
}

static void add_sighting(struct suspects *suspects, const struct sample *sample, uint64_t address,
                         bool writes, bool is_faint) {
    enum { LOOK_BACK = 8 };
    struct location at = address ? location_of(suspects->data, sample->pid, UINT64_MAX, address)
                                 : (struct location){0};
    const struct sighting *earlier;
    for (size_t age = 0; age < LOOK_BACK && (earlier = sighting_of_age(suspects, age)); age++)
        if (earlier->tid != sample->tid && (earlier->pid == sample->pid || location_is_shared(at)))
            suspects->added_when_threaded = suspects->added;
    uint8_t offset = at.offset % suspects->line_size;
    suspects->window[suspects->added++ % WINDOW_SAMPLES] =
        (struct sighting){sample->time,     {at.space, at.offset - offset},
                          address - offset, sample->pid,
                          sample->tid,      sample->cpu,
                          offset,           writes,
                          is_faint};
}

void suspects_add(struct suspects *suspects, const struct sample *sample) {
    bool located = sample->access && !(sample->flags & (SAMPLE_NEXT_ADDRESS | SAMPLE_IN_KERNEL));
    add_sighting(suspects, sample, located ? sample->address : 0, sample->access & ACCESS_WRITE,
                 false);
    if (sample->store_address)
        add_sighting(suspects, sample, sample->store_address, true, sample_may_pass_stores(sample));
}

bool suspects_possible(const struct suspects *suspects) {
    enum { LATEST_SAMPLES = 512 };
    return suspects->added_when_threaded &&
           suspects->added - suspects->added_when_threaded <= LATEST_SAMPLES;
}

bool suspects_ran_together(const struct suspects *suspects, uint64_t since) {
    const struct sighting *latest = sighting_of_age(suspects, 0), *seen;
    for (size_t age = 1; (seen = sighting_of_age(suspects, age)) && seen->time >= since; age++)
        if (seen->tid != latest->tid && seen->cpu != latest->cpu)
            return true;
    return false;
}

static struct history *history_of(struct suspects *suspects, const struct nomination *nomination) {
    struct history *history = g_hash_table_lookup(suspects->histories, &nomination->line);
    if (history)
        return history;
    if (g_hash_table_size(suspects->histories) == HISTORIES_MAX)
        g_hash_table_remove_all(suspects->histories);
    history = g_new0(struct history, 1);
    history->line = nomination->line;
    memset(history->grain, WATCH_BYTES_MAX, sizeof history->grain);
    g_hash_table_add(suspects->histories, history);
    return history;
}

static void tally_recent(struct suspects *suspects, uint64_t now) {
    memset(suspects->tallies, 0, sizeof suspects->tallies);
    const struct sighting *seen;
    for (suspects->recent = 0;
         (seen = sighting_of_age(suspects, suspects->recent)) && seen->time + WINDOW_NS >= now;
         suspects->recent++) {
        if (!seen->line.space)
            continue;
        guint slot = line_hash(&seen->line);
        struct tally *tally;
        do
            tally = &suspects->tallies[slot++ % TALLY_SLOTS];
        while (tally->latest && !locations_equal(tally->latest->line, seen->line));
        tally->latest = tally->latest ?: seen;
        tally->count++;
        tally->faint += seen->is_faint;
        tally->shared |= seen->tid != tally->latest->tid;
        tally->written |= seen->writes;
    }
}

static bool is_contested(const struct tally *tally) {
    return tally->shared && tally->written;
}

/* An incident shows as a second thread on a line, or as a jump in its cost. */
static bool has_changed(const struct suspects *suspects, const struct tally *tally,
                        const struct history *history) {
    return history &&
           ((is_contested(tally) && !history->was_contested && !history->changed_hands) ||
            tally->count >= 2 * history->share * (double)suspects->recent + 2 * LONE_SAMPLES_MIN);
}

static double priority(const struct suspects *suspects, const struct tally *tally, uint64_t now) {
    bool contested = is_contested(tally);
    uint32_t firm = tally->count - tally->faint;
    bool costly = firm >= LONE_SAMPLES_MIN && firm * 100 >= suspects->recent * LONE_PERCENT_MIN;
    if (!costly && !contested)
        return 0;
    const struct history *history = g_hash_table_lookup(suspects->histories, &tally->latest->line);
    if (has_changed(suspects, tally, history))
        history = NULL;
    if (history && now < history->rests_until)
        return 0;
    contested |= history && history->changed_hands;
    return (double)tally->count * (contested ? CONTESTED_PRIORITY : 1) /
           (history ? 1 + history->bursts : 1);
}

static void add_thread(const struct suspects *suspects, struct nomination *nomination,
                       const struct sighting *seen) {
    for (size_t i = 0; i < nomination->thread_count; i++)
        if (nomination->threads[i].tid == seen->tid)
            return;
    /* A process may map the same memory twice. */
    uint64_t line = locations_equal(seen->line, nomination->line)
                        ? seen->address
                        : location_address(suspects->data, seen->pid, nomination->line);
    if (line)
        nomination->threads[nomination->thread_count++] =
            (struct watchee){seen->pid, seen->tid, line};
}

/* Those last seen at the line, and then those that ran last, which may be its unseen victims. Where
 * many take turns on the CPUs, any that run next must be among them. */
static void choose_threads(const struct suspects *suspects, struct nomination *nomination) {
    size_t most = nomination->doubtful ? BURST_THREADS_MAX : USUAL_THREADS * 3 / 4;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t age = 0; age < suspects->recent && nomination->thread_count < most; age++) {
            const struct sighting *seen = sighting_of_age(suspects, age);
            if (pass == 1 || locations_equal(seen->line, nomination->line))
                add_thread(suspects, nomination, seen);
        }
        most = CLAMP(nomination->doubtful ? 2 * nomination->thread_count : 0, USUAL_THREADS,
                     BURST_THREADS_MAX);
    }
}

static uint32_t span_size(const struct history *history, size_t offset) {
    return history->grain[offset / WATCH_BYTES_MAX];
}

/* Takes the span with the highest merit above 0, and returns its offset or NONE. */
static int take_best_span(const struct history *history, const long *merits, size_t line_size,
                          struct nomination *nomination) {
    int best = NONE;
    for (size_t offset = 0; offset < line_size; offset += span_size(history, offset)) {
        bool taken = false;
        for (size_t i = 0; i < nomination->span_count; i++)
            taken |= nomination->spans[i].offset == offset;
        if (!taken && merits[offset] > 0 && (best == NONE || merits[offset] > merits[best]))
            best = (int)offset;
    }
    if (best != NONE)
        nomination->spans[nomination->span_count++] = (struct span){best, span_size(history, best)};
    return best;
}

/* Adds up the sightings in each span, but for those of one thread. A write counts double. `users`
 * gets the thread that was last seen in each. */
static void count_sightings(const struct suspects *suspects, const struct history *history,
                            uint32_t except_tid, long *merits, uint32_t *users) {
    for (size_t age = 0; age < suspects->recent; age++) {
        const struct sighting *seen = sighting_of_age(suspects, age);
        if (seen->tid == except_tid || !locations_equal(seen->line, history->line))
            continue;
        size_t start = seen->offset - seen->offset % span_size(history, seen->offset);
        merits[start] += 1 + seen->writes;
        users[start] = users[start] ?: seen->tid;
    }
}

static void choose_spans(const struct suspects *suspects, const struct history *history,
                         struct nomination *nomination) {
    size_t line_size = suspects->line_size;
    long merits[LINE_BYTES_MAX] = {0}, rival_merits[LINE_BYTES_MAX] = {0};
    uint32_t users[LINE_BYTES_MAX] = {0};
    count_sightings(suspects, history, 0, merits, users);
    int anchor = take_best_span(history, merits, line_size, nomination);
    count_sightings(suspects, history, anchor == NONE ? 0 : users[anchor], rival_merits, users);
    take_best_span(history, rival_merits, line_size, nomination);

    /* Then what this round has not covered: sampled spans first, and else the nearest. */
    for (int offset = 0; offset < (int)line_size; offset++) {
        long nearness = LINE_BYTES_MAX - abs(offset - anchor);
        merits[offset] = history->covered[offset] ? 0 : merits[offset] * LINE_BYTES_MAX + nearness;
    }
    while (nomination->span_count < WATCHPOINTS &&
           take_best_span(history, merits, line_size, nomination) != NONE)
        continue;
    /* A thread's watchpoints all stop with its first, so a busy one may have hidden the rival. */
    if (history->was_quiet && !history->changed_hands && nomination->span_count) {
        struct span first = nomination->spans[0];
        nomination->spans[0] = nomination->spans[nomination->span_count - 1];
        nomination->spans[nomination->span_count - 1] = first;
    }
}

static const struct tally *best_tally(const struct suspects *suspects, uint64_t now) {
    const struct tally *best = NULL;
    double best_priority = 0;
    for (const struct tally *tally = suspects->tallies; tally < suspects->tallies + TALLY_SLOTS;
         tally++) {
        double its_priority = tally->count > 1 ? priority(suspects, tally, now) : 0;
        if (its_priority > best_priority) {
            best_priority = its_priority;
            best = tally;
        }
    }
    return best;
}

bool suspects_nominate(struct suspects *suspects, uint64_t now, struct nomination *nomination) {
    if (!suspects_possible(suspects))
        return false;
    tally_recent(suspects, now);
    for (const struct tally *best; (best = best_tally(suspects, now));) {
        *nomination = (struct nomination){.line = best->latest->line,
                                          .share = (double)best->count / (double)suspects->recent};
        nomination->is_urgent = has_changed(
            suspects, best, g_hash_table_lookup(suspects->histories, &nomination->line));
        if (nomination->is_urgent)
            g_hash_table_remove(suspects->histories, &nomination->line);
        struct history *history = history_of(suspects, nomination);
        history->was_contested |= is_contested(best);
        history->share = nomination->share;
        nomination->doubtful = is_contested(best) && !history->changed_hands;
        nomination->is_urgent |= nomination->doubtful && !history->rounds;
        choose_threads(suspects, nomination);
        if (nomination->thread_count > 1) {
            nomination->patience = 1 << history->retries;
            nomination->hits_each = HITS_EACH << history->retries;
            choose_spans(suspects, history, nomination);
            return true;
        }
        history->rests_until = now + WINDOW_NS;
    }
    return false;
}

bool suspects_sampled(const struct suspects *suspects, const struct nomination *nomination,
                      uint64_t from, uint64_t to) {
    const struct sighting *seen;
    for (size_t age = 0; (seen = sighting_of_age(suspects, age)) && seen->time >= from; age++) {
        bool is_watched = false, is_watched_span = false;
        for (size_t i = 0; i < nomination->thread_count; i++)
            is_watched |= nomination->threads[i].tid == seen->tid;
        for (size_t i = 0; i < nomination->span_count; i++)
            is_watched_span |=
                seen->offset - nomination->spans[i].offset < nomination->spans[i].size;
        if (is_watched && is_watched_span && seen->time <= to &&
            locations_equal(seen->line, nomination->line))
            return true;
    }
    return false;
}

void suspects_watched(struct suspects *suspects, const struct nomination *nomination, uint64_t now,
                      uint64_t transfers) {
    struct history *history = history_of(suspects, nomination);
    history->bursts++;
    if (transfers && transfers < CLEAR_TRANSFERS && history->retries < RETRIES_MAX) {
        history->retries++;
        return;
    }
    history->retries = 0;
    history->changed_hands |= transfers >= CLEAR_TRANSFERS;
    history->was_quiet = transfers < CLEAR_TRANSFERS;
    for (size_t i = 0; i < nomination->span_count; i++) {
        size_t offset = nomination->spans[i].offset;
        history->covered[offset] = nomination->spans[i].size == span_size(history, offset);
    }
    for (size_t offset = 0; offset < suspects->line_size; offset += span_size(history, offset))
        if (!history->covered[offset])
            return;

    memset(history->covered, 0, sizeof history->covered);
    history->rounds++;
    history->bursts /= 2;
    if (!history->changed_hands || history->rounds >= EAGER_ROUNDS)
        history->rests_until = now + (REST_NS << MIN(history->rounds - 1, REST_DOUBLINGS_MAX));
}

void suspects_missed(struct suspects *suspects, const struct nomination *nomination) {
    history_of(suspects, nomination)->bursts++;
}

void suspects_narrow(struct suspects *suspects, const struct nomination *nomination,
                     struct span span, uint32_t size) {
    uint8_t *grain = &history_of(suspects, nomination)->grain[span.offset / WATCH_BYTES_MAX];
    while (*grain > MAX(size, 1))
        *grain /= 2;
}
