/* Adds up who did what to each line, window by window. */
#include "analyzer/sharing/suspects.h"

#include "analyzer/sharing/numbering.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Fewer cache-line transfers in a burst may be one phase giving way to the next. */
    BUSY_BURST_TRANSFERS = 6,
    /* A burst that saw fewer accesses says little either way. */
    QUIET_BURST_TOUCHES = 12,
    /* Once a watchpoint has had its hits, a few transfers look avoidable that are not. */
    AVOIDABLE_ONE_IN = 5,
};

struct search {
    const struct profile *profile;
    const struct attributions *attributions;
    GArray *suspects, *actors;
    uint32_t lines;
};

static void count_burst(struct signs *signs, const struct visit *burst, const struct run *run) {
    bool is_busy = burst->transfers >= BUSY_BURST_TRANSFERS;
    signs->transfers += burst->transfers;
    signs->busy_bursts += is_busy;
    signs->avoidable_bursts +=
        is_busy &&
        (burst->avoidable >= MAX(BUSY_BURST_TRANSFERS / 2, burst->transfers / AVOIDABLE_ONE_IN) ||
         !(run->abilities & RUN_TELLS_AVOIDABLE));
    signs->quiet_bursts += !is_busy && burst->touches >= QUIET_BURST_TOUCHES;
    signs->empty_bursts += !burst->touches;
}

static void add_to_actor(struct search *search, struct numbering *numbers,
                         const struct visit *visit) {
    guint first = search->actors->len - numbers->count;
    uint32_t number = first + numbering_get(numbers, visit->tid,
                                            (uint64_t)visit->attribution << 32 |
                                                visit->offset << 8 | visit->access);
    if (number == search->actors->len) {
        struct actor actor = {.tid = visit->tid,
                              .attribution = &search->attributions->all.items[visit->attribution],
                              .offset = visit->offset,
                              .size = visit->size,
                              .access = visit->access};
        g_array_append_val(search->actors, actor);
    }
    struct actor *actor = &g_array_index(search->actors, struct actor, number);
    actor->samples += visit_is_sample(visit);
    actor->is_late |= visit->kind == VISIT_LATE_SAMPLE;
    actor->hitm += visit->hitm;
    actor->touches += visit->touches;
    actor->transfers += visit->transfers;
    actor->avoidable += visit->avoidable;
    actor->share += visit->share;
}

static void count_samples(struct suspect *suspect, struct visits visits, const struct run *run) {
    uint64_t interval = meeting_interval(run);
    const struct visit *last = NULL;
    LIST_EACH(visit, visits) {
        if (!visit_is_sample(visit))
            continue;
        suspect->samples++;
        suspect->signs.hitm += visit->hitm;
        bool meets = last && visit->time - last->time <= interval &&
                     visits_are_apart(run, last, visit) &&
                     (last->access | visit->access) & ACCESS_WRITE;
        suspect->signs.meetings += meets;
        suspect->signs.same_meetings += meets && last->offset == visit->offset;
        suspect->from = last ? suspect->from : visit->time;
        suspect->to = (last = visit)->time;
    }
    double gaps = (double)MAX(suspect->samples, 1) - 1;
    suspect->close_pairs =
        gaps * -expm1(-gaps * (double)interval / (double)MAX(suspect->to - suspect->from, 1));
}

static void add_window(struct search *search, struct visits visits) {
    const struct run *run = &search->profile->run;
    struct suspect suspect = {.number = search->lines,
                              .pid = visits.items->pid,
                              .line = visits.items->line,
                              .from = visits.items->time,
                              .to = visits.items[visits.count - 1].time};
    struct numbering numbers = {0};
    count_samples(&suspect, visits, run);
    LIST_EACH(visit, visits) {
        /* Once the samples have ended, no access is to be expected. */
        if (visit->kind == VISIT_BURST && (visit->touches || visit->time <= suspect.to))
            count_burst(&suspect.signs, visit, run);
        if (visit->kind == VISIT_BURST)
            continue;
        add_to_actor(search, &numbers, visit);
        suspect.touches += visit->touches;
        suspect.across_processes |= visit->pid != suspect.pid;
    }
    suspect.actors.count = numbers.count;
    numbering_clear(&numbers);
    if (!suspect.actors.count)
        return;
    suspect.actors.items =
        &g_array_index(search->actors, struct actor, search->actors->len - suspect.actors.count);
    line_find_tasks(&suspect, visits, search->profile);
    g_array_append_val(search->suspects, suspect);
}

/* Two samples cannot tell whose bytes are whose, and add little to a pattern's cost. */
static bool is_worth_judging(struct visits visits, const struct run *run) {
    const struct visit *last = &visits.items[visits.count - 1];
    return visits.count > 2 || visits.items->hitm || last->hitm || visits.items->touches ||
           (last->time - visits.items->time <= meeting_interval(run) &&
            visits_are_apart(run, visits.items, last));
}

static void add_line(void *context, struct visits visits) {
    struct search *search = context;
    if (!is_worth_judging(visits, &search->profile->run))
        return;
    for (size_t length; visits.count; visits.items += length, visits.count -= length) {
        length = window_length(visits, search->profile->run.geometry.line_size);
        add_window(search, (struct visits){visits.items, length});
    }
    search->lines++;
}

static int compare_actors(const void *left, const void *right) {
    const struct actor *a = left, *b = right;
    return COMPARE(a->lifetime.from, b->lifetime.from) ?: COMPARE(actor_owner(a), actor_owner(b)) ?: COMPARE(a->offset, b->offset);
}

struct suspects suspects_find(const struct profile *profile,
                              const struct attributions *attributions) {
    struct search search = {profile, attributions,
                            g_array_new(false, false, sizeof(struct suspect)),
                            g_array_new(false, false, sizeof(struct actor)), 0};
    visits_by_line(profile, attributions, add_line, &search);
    lifetimes_fill(search.actors, attributions->recording, meeting_interval(&profile->run));
    struct suspects found = {.all.count = search.suspects->len,
                             .actors = (void *)g_array_free(search.actors, false)};
    found.all.items = (void *)g_array_free(search.suspects, false);
    struct actor *next = found.actors;
    LIST_EACH(suspect, found.all) {
        suspect->actors.items = next;
        next += suspect->actors.count;
        qsort(suspect->actors.items, suspect->actors.count, sizeof(struct actor), compare_actors);
    }
    return found;
}

void suspects_clear(struct suspects *suspects) {
    g_free(suspects->all.items);
    g_free(suspects->actors);
}
