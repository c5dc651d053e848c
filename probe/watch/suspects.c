#include "probe/watch/suspects.h"

#include "core/base/list.h"
#include "probe/target/clock.h"

#include <stdlib.h>

enum {
    WINDOW_SAMPLES = 2048,
    LINE_BYTES_MAX = 256,
    HISTORIES_MAX = 4096,
    /* Samples seldom show both sides of a fight, so a line may be suspect for its cost alone. */
    LONE_SAMPLES_MIN = 4,
    LONE_PERCENT_MIN = 1,
    CONTESTED_PRIORITY = 8,
    EAGER_ROUNDS = 2, /* over a line that is transferred, before it first rests */
    REST_DOUBLINGS_MAX = 5,
    HITS_EACH = 32,
    RETRIES_MAX = 2, /* each with twice the hits */
};
G_STATIC_ASSERT(WATCHPOINTS *(HITS_EACH << RETRIES_MAX) <= BURST_HITS_MAX);
#define WINDOW_NS NS_IN_SECOND
#define REST_NS (200 * NS_IN_MS)

struct sighting {
    uint64_t time, address; /* the address is 0 if the sample has none */
    uint32_t pid, tid;
    uint16_t cpu;
    bool writes;
};

struct history {
    uint64_t line;
    uint32_t pid;
    uint32_t bursts, rounds, retries;
    bool changed_hands;
    uint64_t rests_until;
    bool covered[LINE_BYTES_MAX];                    /* in this round, by a span's first byte */
    uint8_t grain[LINE_BYTES_MAX / WATCH_BYTES_MAX]; /* the size of each word's spans */
};

struct suspects {
    uint32_t line_size;
    struct sighting window[WINDOW_SAMPLES];
    uint64_t added, added_when_threaded;
    GHashTable *histories;
};

/* The sightings of one line, by address. */
struct candidate {
    const struct sighting *first, *end;
};

static guint history_hash(const void *key) {
    const struct history *history = key;
    return g_int64_hash(&history->line) ^ history->pid;
}

static gboolean history_equal(const void *a, const void *b) {
    const struct history *first = a, *second = b;
    return first->line == second->line && first->pid == second->pid;
}

struct suspects *suspects_new(uint32_t line_size) {
    struct suspects *suspects = g_new0(struct suspects, 1);
    suspects->line_size = MIN(line_size, LINE_BYTES_MAX);
    suspects->histories = g_hash_table_new_full(history_hash, history_equal, g_free, NULL);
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

void suspects_add(struct suspects *suspects, const struct sample *sample) {
    enum { LOOK_BACK = 8 };
    const struct sighting *earlier;
    for (size_t age = 0; age < LOOK_BACK && (earlier = sighting_of_age(suspects, age)); age++)
        if (earlier->pid == sample->pid && earlier->tid != sample->tid)
            suspects->added_when_threaded = suspects->added;
    bool located = sample->access && !(sample->flags & (SAMPLE_NEXT_ADDRESS | SAMPLE_IN_KERNEL));
    suspects->window[suspects->added++ % WINDOW_SAMPLES] =
        (struct sighting){sample->time, located ? sample->address : 0, sample->pid, sample->tid,
                          sample->cpu,  sample->access & ACCESS_WRITE};
}

bool suspects_possible(const struct suspects *suspects) {
    enum { LATEST_SAMPLES = 128 };
    return suspects->added_when_threaded &&
           suspects->added - suspects->added_when_threaded <= LATEST_SAMPLES;
}

bool suspects_ran_together(const struct suspects *suspects, uint64_t since) {
    const struct sighting *latest = sighting_of_age(suspects, 0), *seen;
    for (size_t age = 1; (seen = sighting_of_age(suspects, age)) && seen->time >= since; age++)
        if (seen->pid == latest->pid && seen->tid != latest->tid && seen->cpu != latest->cpu)
            return true;
    return false;
}

static uint64_t line_of(const struct suspects *suspects, uint64_t address) {
    return address - address % suspects->line_size;
}

static struct history *history_find(const struct suspects *suspects, uint32_t pid, uint64_t line) {
    struct history key;
    key.pid = pid;
    key.line = line;
    return g_hash_table_lookup(suspects->histories, &key);
}

static struct history *history_of(struct suspects *suspects, const struct nomination *nomination) {
    struct history *history = history_find(suspects, nomination->pid, nomination->line);
    if (history)
        return history;
    if (g_hash_table_size(suspects->histories) == HISTORIES_MAX)
        g_hash_table_remove_all(suspects->histories);
    history = g_new0(struct history, 1);
    history->pid = nomination->pid;
    history->line = nomination->line;
    memset(history->grain, WATCH_BYTES_MAX, sizeof history->grain);
    g_hash_table_add(suspects->histories, history);
    return history;
}

static bool is_contested(struct candidate candidate) {
    bool shared = false, written = false;
    for (const struct sighting *seen = candidate.first; seen < candidate.end; seen++) {
        shared |= seen->tid != candidate.first->tid;
        written |= seen->writes;
    }
    return shared && written;
}

static double priority(const struct suspects *suspects, struct candidate candidate, size_t total,
                       uint64_t now) {
    bool contested = is_contested(candidate);
    size_t count = candidate.end - candidate.first;
    bool costly = count >= LONE_SAMPLES_MIN && count * 100 >= total * LONE_PERCENT_MIN;
    if (!costly && !contested)
        return 0;
    const struct history *history =
        history_find(suspects, candidate.first->pid, line_of(suspects, candidate.first->address));
    if (history && now < history->rests_until)
        return 0;
    contested |= history && history->changed_hands;
    return (double)count * (contested ? CONTESTED_PRIORITY : 1) /
           (history ? 1 + history->bursts : 1);
}

static void add_thread(struct nomination *nomination, uint32_t tid) {
    for (size_t i = 0; i < nomination->thread_count; i++)
        if (nomination->tids[i] == tid)
            return;
    if (nomination->thread_count < BURST_THREADS_MAX)
        nomination->tids[nomination->thread_count++] = tid;
}

/* Those last seen at the line, and then those that ran last, which may be its unseen victims. */
static void choose_threads(const struct suspects *suspects, size_t total,
                           struct nomination *nomination) {
    for (int pass = 0; pass < 2; pass++) {
        bool leave_room = pass == 0 && !nomination->doubtful;
        size_t most = leave_room ? BURST_THREADS_MAX * 3 / 4 : BURST_THREADS_MAX;
        for (size_t age = 0; age < total && nomination->thread_count < most; age++) {
            const struct sighting *seen = sighting_of_age(suspects, age);
            if (seen->pid == nomination->pid &&
                (pass == 1 || line_of(suspects, seen->address) == nomination->line))
                add_thread(nomination, seen->tid);
        }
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
            taken |= nomination->spans[i].address == nomination->line + offset;
        if (!taken && merits[offset] > 0 && (best == NONE || merits[offset] > merits[best]))
            best = (int)offset;
    }
    if (best != NONE)
        nomination->spans[nomination->span_count++] =
            (struct span){nomination->line + best, span_size(history, best)};
    return best;
}

/* Adds up the sightings in each span, but for those of one thread. A write counts double. */
static void count_sightings(const struct history *history, struct candidate candidate,
                            uint32_t except_tid, long *merits) {
    for (const struct sighting *seen = candidate.first; seen < candidate.end; seen++) {
        size_t offset = seen->address - history->line;
        if (seen->tid != except_tid)
            merits[offset - offset % span_size(history, offset)] += 1 + seen->writes;
    }
}

static void choose_spans(const struct history *history, struct candidate candidate,
                         size_t line_size, struct nomination *nomination) {
    long merits[LINE_BYTES_MAX] = {0}, rival_merits[LINE_BYTES_MAX] = {0};
    count_sightings(history, candidate, 0, merits);
    int anchor = take_best_span(history, merits, line_size, nomination);
    const struct sighting *at_anchor = candidate.first;
    while (at_anchor->address < history->line + anchor)
        at_anchor++;
    count_sightings(history, candidate, at_anchor->tid, rival_merits);
    take_best_span(history, rival_merits, line_size, nomination);

    /* Then what this round has not covered: sampled spans first, and else the nearest. */
    for (int offset = 0; offset < (int)line_size; offset++) {
        long nearness = LINE_BYTES_MAX - abs(offset - anchor);
        merits[offset] = history->covered[offset] ? 0 : merits[offset] * LINE_BYTES_MAX + nearness;
    }
    while (nomination->span_count < WATCHPOINTS &&
           take_best_span(history, merits, line_size, nomination) != NONE)
        continue;
}

static int compare_sightings(const void *a, const void *b) {
    const struct sighting *first = a, *second = b;
    return first->pid != second->pid ? COMPARE(first->pid, second->pid)
                                     : COMPARE(first->address, second->address);
}

static struct candidate best_candidate(const struct suspects *suspects, GArray *located,
                                       size_t total, uint64_t now) {
    g_array_sort(located, compare_sightings);
    struct candidate best = {0}, candidate = {0};
    double best_priority = 0;
    const struct sighting *last = &g_array_index(located, struct sighting, located->len - 1);
    ARRAY_EACH(struct sighting, seen, located) {
        candidate = (struct candidate){candidate.first ? candidate.first : seen, seen + 1};
        if (seen != last && seen[1].pid == seen->pid &&
            line_of(suspects, seen[1].address) == line_of(suspects, seen->address))
            continue;
        double its_priority = priority(suspects, candidate, total, now);
        if (its_priority > best_priority) {
            best_priority = its_priority;
            best = candidate;
        }
        candidate.first = NULL;
    }
    return best;
}

bool suspects_nominate(struct suspects *suspects, uint64_t now, struct nomination *nomination) {
    if (!suspects_possible(suspects))
        return false;
    g_autoptr(GArray) located = g_array_new(false, false, sizeof(struct sighting));
    size_t total = 0;
    for (const struct sighting *seen;
         (seen = sighting_of_age(suspects, total)) && seen->time + WINDOW_NS >= now; total++)
        if (seen->address)
            g_array_append_vals(located, seen, 1);

    struct candidate best;
    while (located->len && (best = best_candidate(suspects, located, total, now)).first) {
        *nomination = (struct nomination){.pid = best.first->pid,
                                          .line = line_of(suspects, best.first->address)};
        struct history *history = history_of(suspects, nomination);
        nomination->doubtful = is_contested(best) && !history->changed_hands;
        choose_threads(suspects, total, nomination);
        if (nomination->thread_count > 1) {
            nomination->hits_each = HITS_EACH << history->retries;
            choose_spans(history, best, suspects->line_size, nomination);
            return true;
        }
        history->rests_until = now + WINDOW_NS;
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
    for (size_t i = 0; i < nomination->span_count; i++) {
        size_t offset = nomination->spans[i].address - nomination->line;
        history->covered[offset] = nomination->spans[i].size == span_size(history, offset);
    }
    for (size_t offset = 0; offset < suspects->line_size; offset += span_size(history, offset))
        if (!history->covered[offset])
            return;

    memset(history->covered, 0, sizeof history->covered);
    history->rounds++;
    if (!history->changed_hands || history->rounds >= EAGER_ROUNDS)
        history->rests_until = now + (REST_NS << MIN(history->rounds - 1, REST_DOUBLINGS_MAX));
}

void suspects_missed(struct suspects *suspects, const struct nomination *nomination) {
    history_of(suspects, nomination)->bursts++;
}

void suspects_narrow(struct suspects *suspects, const struct nomination *nomination,
                     struct span span, uint32_t size) {
    uint8_t *grain = &history_of(suspects, nomination)
                          ->grain[(span.address - nomination->line) / WATCH_BYTES_MAX];
    while (*grain > MAX(size, 1))
        *grain /= 2;
}
