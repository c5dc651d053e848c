/* Under a pool or a scheduler of tasks, every thread uses every byte of a line in the end. What
 * tells that from true sharing is that no two use the same bytes at the same moment. */
#include "analyzer/sharing/suspects.h"

enum {
    WORDS = 16, /* that a line is divided into */
    LOOK_BACK = 16,
    PAIRS_MIN = 12,
    TRANSFERS_MIN = 12,
};
/* Pairs of samples on a word from two threads, for each pair from one. True sharing has about 1. */
static const double EXCLUSIVE = 0.3, NEARLY_EXCLUSIVE = 0.7;
/* Parts of a word's transfers that padding would end. */
static const double MOSTLY_AVOIDABLE = 0.85, SELDOM_AVOIDABLE = 0.5;
/* Pairs from two threads for each sample. With more, threads that pick at random would collide
 * often too. */
static const double CROWDED = 0.15;
/* Parts of the line's sightings, and of a word's. */
static const double SIGNIFICANT = 0.05, SOLE_USER = 0.9;

struct word {
    double sightings, main_sightings;
    uint32_t main_tid;
    uint64_t transfers, avoidable;
    bool is_written, is_placed, has_task;
    int64_t object;
    int leader; /* a word of the same task */
};

struct words {
    struct word all[WORDS];
    uint32_t size;
    bool by_writes; /* reads are left out */
    uint64_t meetings;
    /* Samples at nearly one moment: from one thread, and from two. */
    uint32_t together[WORDS][WORDS], apart[WORDS][WORDS];
};

static bool counts(const struct words *words, uint8_t access) {
    return !words->by_writes || access & ACCESS_WRITE;
}

static void tally_words(struct words *words, const struct suspect *suspect) {
    double lead[WORDS] = {0};
    LIST_EACH(actor, suspect->actors) {
        uint32_t index = actor->offset / words->size;
        struct word *word = &words->all[index];
        double sightings = counts(words, actor->access) ? actor_activity(suspect, actor) : 0;
        word->sightings += sightings;
        word->transfers += actor->transfers;
        word->avoidable += actor->avoidable;
        word->is_written |= actor->access & ACCESS_WRITE;
        word->is_placed = word->is_placed || actor_object(actor, &word->object);
        /* Boyer and Moore's vote, which finds a majority if there is one. */
        lead[index] += actor->tid == word->main_tid ? sightings : -sightings;
        word->main_tid = lead[index] < 0 ? actor->tid : word->main_tid;
        lead[index] = ABS(lead[index]);
    }
    LIST_EACH(actor, suspect->actors) {
        struct word *word = &words->all[actor->offset / words->size];
        /* Its transfers may be the readers' doing. */
        word->transfers = counts(words, actor->access) ? word->transfers : 0;
        word->main_sightings += actor->tid == word->main_tid && counts(words, actor->access)
                                    ? actor_activity(suspect, actor)
                                    : 0;
    }
}

static void tally_pairs(struct words *words, struct visits visits, const struct run *run) {
    uint64_t interval = meeting_interval(run);
    LIST_EACH(later, visits) {
        size_t most = visit_is_sample(later) && counts(words, later->access)
                          ? MIN(LOOK_BACK, later - visits.items)
                          : 0;
        for (size_t back = 1; back <= most && later->time - (later - back)->time <= interval;
             back++) {
            const struct visit *earlier = later - back;
            uint32_t(*pairs)[WORDS] = earlier->tid == later->tid ? words->together : words->apart;
            if (!visit_is_sample(earlier) || !counts(words, earlier->access) ||
                (earlier->tid != later->tid && !visits_are_apart(run, earlier, later)))
                continue;
            words->meetings += earlier->tid != later->tid;
            pairs[earlier->offset / words->size][later->offset / words->size]++;
            pairs[later->offset / words->size][earlier->offset / words->size]++;
        }
    }
}

static bool is_avoidable(const struct word *word, double part) {
    return word->transfers >= TRANSFERS_MIN &&
           (double)word->avoidable >= part * (double)word->transfers;
}

static bool is_well_sampled(const struct words *words, int index) {
    return words->together[index][index] >= 2 * PAIRS_MIN;
}

static bool samples_show_turns(const struct words *words, int index, const struct run *run) {
    const struct word *word = &words->all[index];
    bool bursts_object = run->abilities & RUN_TELLS_AVOIDABLE && word->transfers >= TRANSFERS_MIN &&
                         !is_avoidable(word, SELDOM_AVOIDABLE);
    return is_well_sampled(words, index) && !bursts_object &&
           words->apart[index][index] <
               words->together[index][index] *
                   (is_avoidable(word, MOSTLY_AVOIDABLE) ? NEARLY_EXCLUSIVE : EXCLUSIVE);
}

static bool meet_often(const struct words *words, const struct suspect *suspect) {
    return (double)MAX(words->meetings, suspect->signs.meetings) >
           CROWDED * (double)suspect->samples;
}

/* A burst is too short to tell a task from a long visit. That makes no difference where the threads
 * are on the line so often; elsewhere it only seconds the samples. */
static bool choose_words(struct words *words, const struct suspect *suspect,
                         const struct run *run) {
    bool is_crowded = meet_often(words, suspect);
    bool moves = false, trusts_bursts = run->source == SOURCE_SIM;
    for (int i = 0; i < WORDS; i++)
        trusts_bursts |= samples_show_turns(words, i, run);
    for (int i = 0; i < WORDS; i++) {
        struct word *word = &words->all[i];
        bool is_own = word->main_sightings >= SOLE_USER * word->sightings;
        word->has_task =
            word->is_written && (is_own || samples_show_turns(words, i, run) ||
                                 ((is_crowded || (trusts_bursts && !is_well_sampled(words, i))) &&
                                  is_avoidable(word, MOSTLY_AVOIDABLE)));
        if (word->is_written && !word->has_task && word->sightings >= SIGNIFICANT &&
            (is_well_sampled(words, i) || word->transfers >= TRANSFERS_MIN))
            return false;
        moves |= word->has_task && !is_own && word->sightings >= SIGNIFICANT;
    }
    return moves;
}

static int leader_of(const struct words *words, int index) {
    while (words->all[index].leader != index)
        index = words->all[index].leader;
    return index;
}

/* Returns the number of tasks. */
static unsigned group_words(struct words *words) {
    /* Where samples cannot tell, an element among several is taken for one task's. */
    bool has_objects = false;
    const struct word *placed = NULL;
    for (const struct word *word = words->all; word < words->all + WORDS; word++) {
        if (!word->has_task || !word->is_placed)
            continue;
        has_objects |= placed && placed->object != word->object;
        placed = word;
    }
    unsigned tasks = 0;
    for (int b = 0; b < WORDS; b++) {
        struct word *later = &words->all[b];
        later->leader = b;
        tasks += later->has_task;
        for (int a = 0; a < b && later->has_task; a++) {
            const struct word *earlier = &words->all[a];
            bool is_one = has_objects && earlier->is_placed && later->is_placed &&
                          earlier->object == later->object &&
                          !(is_well_sampled(words, a) && is_well_sampled(words, b) &&
                            words->apart[a][b] > words->together[a][b]);
            if (earlier->has_task && leader_of(words, a) != leader_of(words, b) &&
                (is_one || words->together[a][b] > 2 * words->apart[a][b] + 1)) {
                words->all[leader_of(words, b)].leader = leader_of(words, a);
                tasks--;
            }
        }
    }
    return tasks;
}

/* Threads that seldom run together seem to take turns at any word. So what counts is where they are
 * when they do meet. Two tasks that swap faster than samples come seem to meet half of the time. */
static bool meet_within_tasks(const struct words *words, const struct suspect *suspect) {
    uint64_t within = 0, across = 0;
    for (int a = 0; a < WORDS; a++)
        for (int b = 0; b < WORDS; b++)
            *(leader_of(words, a) == leader_of(words, b) ? &within : &across) += words->apart[a][b];
    return within > (meet_often(words, suspect) ? 2 : 1) * across;
}

void line_find_tasks(struct suspect *suspect, struct visits visits, const struct profile *profile) {
    if (suspect->samples < PAIRS_MIN && profile->run.source != SOURCE_SIM)
        return;
    struct words words;
    bool is_found = false;
    /* All may read one task's bytes, as Go does the first of an array to test it for nil. */
    for (int by_writes = 0; by_writes < 2 && !is_found; by_writes++) {
        words = (struct words){.size = MAX(profile->run.geometry.line_size / WORDS, 1),
                               .by_writes = by_writes};
        tally_words(&words, suspect);
        tally_pairs(&words, visits, &profile->run);
        is_found = choose_words(&words, suspect, &profile->run) && group_words(&words) >= 2 &&
                   !meet_within_tasks(&words, suspect);
    }
    if (!is_found)
        return;
    suspect->ownership = OWNED_BY_TASKS;
    uint32_t numbers[WORDS] = {0}, count = 0;
    for (int i = 0; i < WORDS; i++)
        if (words.all[i].has_task && !numbers[leader_of(&words, i)])
            numbers[leader_of(&words, i)] = ++count;
    LIST_EACH(actor, suspect->actors) {
        int index = (int)(actor->offset / words.size);
        actor->task = words.all[index].has_task ? numbers[leader_of(&words, index)] : 0;
    }
}
