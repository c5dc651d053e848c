/* Two passes over the samples: the first finds the lines worth a look, and the second adds up who
 * did what to those. */
#include "analyzer/sharing/suspects.h"

#include "analyzer/sharing/numbering.h"
#include "core/profile/data_source.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Samples this close in time meet, unless the sampling period is shorter still. */
    MEETING_NS_MAX = 1100000,
    /* Fewer cache-line transfers in a burst may be one phase giving way to the next. */
    BUSY_BURST_TRANSFERS = 6,
    /* A burst that saw fewer accesses says nothing either way. */
    QUIET_BURST_TOUCHES = 12,
    /* A simulated cache-line transfer is never charged more: the rest of its site's cost has other
       causes. */
    TRANSFER_CYCLES_MAX = 300,
    NO_SUSPECT = INT32_MAX,
};

struct seen_line {
    uint32_t first_tid;
    bool shared, written;
    uint32_t suspect;
};

/* A sample that may take part. */
struct visit {
    uint64_t time;
    uint32_t sample, line;
};

struct timeline {
    const struct sample *first, *last;
};

struct search {
    const struct profile *profile;
    const struct attributions *attributions;
    const struct recording *recording;
    uint64_t line_size;
    struct numbering line_numbers, actor_numbers;
    GArray *lines, *visits, *suspects, *actors;
};

static bool is_evidence(const struct search *search, size_t index) {
    const struct sample *sample = &g_array_index(search->recording->samples, struct sample, index);
    return sample->address && sample->access && !(sample->flags & SAMPLE_NEXT_ADDRESS) &&
           search->attributions->of_sample[index] != UNATTRIBUTED;
}

static bool took_modified_line(const struct search *search, const struct sample *sample) {
    if (search->profile->run.source != SOURCE_HARDWARE)
        return false;
    struct data_source source = data_source_decode(sample->data_source);
    return source.operation == OPERATION_LOAD && (source.hitm || source.peer);
}

static uint32_t see_line(struct search *search, uint32_t pid, uint64_t address, uint32_t tid,
                         bool written) {
    uint32_t number = numbering_get(&search->line_numbers, pid, address & -search->line_size);
    if (number == search->lines->len) {
        struct seen_line fresh = {.first_tid = tid, .suspect = NO_SUSPECT};
        g_array_append_val(search->lines, fresh);
    }
    struct seen_line *line = &g_array_index(search->lines, struct seen_line, number);
    line->shared |= tid != line->first_tid;
    line->written |= written;
    if (line->shared && line->written && line->suspect == NO_SUSPECT) {
        struct suspect suspect = {.pid = pid, .line = address & -search->line_size};
        line->suspect = search->suspects->len;
        g_array_append_val(search->suspects, suspect);
    }
    return number;
}

static uint32_t suspect_of(const struct search *search, uint32_t line) {
    return g_array_index(search->lines, struct seen_line, line).suspect;
}

/* The processes in which more than one thread was sampled. */
static GHashTable *threaded_processes(const struct recording *recording) {
    g_autoptr(GHashTable) first_tids = g_hash_table_new(NULL, NULL);
    GHashTable *threaded = g_hash_table_new(NULL, NULL);
    const struct sample *previous = NULL;
    ARRAY_EACH(const struct sample, sample, recording->samples) {
        if (previous && previous->tid == sample->tid)
            continue;
        previous = sample;
        void *pid = GUINT_TO_POINTER(sample->pid), *tid = GUINT_TO_POINTER(sample->tid), *first;
        if (!g_hash_table_lookup_extended(first_tids, pid, NULL, &first))
            g_hash_table_insert(first_tids, pid, tid);
        else if (first != tid)
            g_hash_table_add(threaded, pid);
    }
    ARRAY_EACH(const struct burst, burst, recording->bursts) {
        g_hash_table_add(threaded, GUINT_TO_POINTER(burst->pid));
    }
    return threaded;
}

static void see_samples(struct search *search) {
    g_autoptr(GHashTable) threaded = threaded_processes(search->recording);
    const GArray *samples = search->recording->samples;
    for (size_t i = 0; i < samples->len && g_hash_table_size(threaded); i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        if (!is_evidence(search, i) ||
            !g_hash_table_contains(threaded, GUINT_TO_POINTER(sample->pid)))
            continue;
        bool written = sample->access & ACCESS_WRITE || took_modified_line(search, sample);
        uint32_t line = see_line(search, sample->pid, sample->address, sample->tid, written);
        struct visit visit = {sample->time, i, line};
        g_array_append_val(search->visits, visit);
    }
}

static struct actor *actor_for(struct search *search, uint32_t suspect, uint32_t tid,
                               uint32_t attribution, uint64_t address, uint32_t size,
                               uint8_t access) {
    uint32_t offset = address & (search->line_size - 1);
    uint32_t number = numbering_get(&search->actor_numbers, (uint64_t)suspect << 32 | tid,
                                    (uint64_t)attribution << 32 | offset << 8 | access);
    if (number == search->actors->len) {
        struct actor actor = {
            .suspect = suspect,
            .tid = tid,
            .attribution = &search->attributions->all.items[attribution],
            .offset = offset,
            .size = MIN(size, search->line_size - offset),
            .access = access,
        };
        g_array_append_val(search->actors, actor);
    }
    return &g_array_index(search->actors, struct actor, number);
}

/* sim: for each attribution, the share of all cost that one cache-line transfer there stands for.
 * It goes by the site, as a counter set is for an instruction, whichever names that reaches. */
static double *transfer_shares(const struct search *search) {
    const struct attributions *attributions = search->attributions;
    g_autofree struct {
        double cycles, transfers;
    } *sites = g_malloc0_n(search->profile->sites.count + 1, sizeof *sites);
    for (size_t i = 0; i < search->recording->counter_sets->len; i++) {
        const struct counter_set *counter_set =
            &g_array_index(search->recording->counter_sets, struct counter_set, i);
        if (attributions->of_counter_set[i] == UNATTRIBUTED || !counter_set->transfers)
            continue;
        int32_t site = attributions->all.items[attributions->of_counter_set[i]].site;
        if (site == NONE)
            continue;
        sites[site].cycles += counter_set->cycles;
        sites[site].transfers += counter_set->transfers;
    }
    double *shares = g_new0(double, attributions->all.count + 1);
    for (size_t i = 0; i < attributions->all.count; i++) {
        int32_t site = attributions->all.items[i].site;
        if (site != NONE && sites[site].transfers)
            shares[i] = MIN(sites[site].cycles / sites[site].transfers, TRANSFER_CYCLES_MAX) /
                        MAX(search->profile->totals.weight, 1);
    }
    return shares;
}

static void count_burst(struct signs *signs, const struct burst *burst, uint64_t touches) {
    signs->transfers += burst->transfers;
    if (burst->transfers >= BUSY_BURST_TRANSFERS)
        signs->busy_bursts++;
    else if (touches >= QUIET_BURST_TOUCHES)
        signs->quiet_bursts++;
}

static void add_bursts(struct search *search) {
    const GArray *touches = search->recording->touches, *bursts = search->recording->bursts;
    const uint32_t *attribution = search->attributions->of_touch;
    g_autofree uint32_t *lines = g_new0(uint32_t, touches->len + 1);
    for (size_t i = 0; i < touches->len; i++) {
        const struct touch *touch = &g_array_index(touches, struct touch, i);
        if (attribution[i] != UNATTRIBUTED)
            lines[i] = see_line(search, g_array_index(bursts, struct burst, touch->burst).pid,
                                touch->address, touch->tid, touch->access & ACCESS_WRITE);
    }

    g_autofree double *shares = transfer_shares(search);
    g_autofree struct {
        uint32_t suspect;
        uint64_t touches;
    } *seen = g_malloc0_n(bursts->len + 1, sizeof *seen);
    for (size_t i = 0; i < touches->len; i++) {
        const struct touch *touch = &g_array_index(touches, struct touch, i);
        uint32_t suspect =
            attribution[i] == UNATTRIBUTED ? NO_SUSPECT : suspect_of(search, lines[i]);
        if (suspect == NO_SUSPECT)
            continue;
        struct actor *actor = actor_for(search, suspect, touch->tid, attribution[i], touch->address,
                                        touch->size, touch->access);
        actor->touches += touch->count;
        actor->transfers += touch->transfers;
        actor->share += touch->transfers * shares[attribution[i]];
        g_array_index(search->suspects, struct suspect, suspect).touches += touch->count;
        seen[touch->burst].suspect = suspect;
        seen[touch->burst].touches += touch->count;
    }
    for (size_t i = 0; i < bursts->len; i++) {
        if (seen[i].touches)
            count_burst(&g_array_index(search->suspects, struct suspect, seen[i].suspect).signs,
                        &g_array_index(bursts, struct burst, i), seen[i].touches);
    }
}

static int compare_visits(const void *a, const void *b) {
    return COMPARE(((const struct visit *)a)->time, ((const struct visit *)b)->time);
}

/* Leaves the visits to suspects, in time order, with `line` now the suspect's number. */
static void keep_suspect_visits(struct search *search) {
    struct visit *kept = (void *)search->visits->data;
    size_t count = 0;
    bool in_order = true;
    ARRAY_EACH(struct visit, visit, search->visits) {
        visit->line = suspect_of(search, visit->line);
        if (visit->line == NO_SUSPECT)
            continue;
        in_order &= !count || kept[count - 1].time <= visit->time;
        kept[count++] = *visit;
    }
    g_array_set_size(search->visits, count);
    if (!in_order)
        g_array_sort(search->visits, compare_visits);
}

/* A sampling period, and a tenth more for jitter. */
static uint64_t meeting_window(const struct run *run) {
    return MIN(MEETING_NS_MAX, 1.1e9 / MAX(run->frequency, 1));
}

static bool samples_meet(const struct run *run, const struct sample *earlier,
                         const struct sample *later, uint64_t window) {
    /* Threads that take turns on one CPU share its cache. A file may not say which CPU it was. */
    bool one_cpu = earlier->cpu == later->cpu && (run->transport != TRANSPORT_FILE || later->cpu);
    return earlier->tid != later->tid && later->time - earlier->time <= window && !one_cpu &&
           (earlier->access | later->access) & ACCESS_WRITE;
}

/* Where hardware tells, a load that the thread's own cache served is no cost of sharing. */
static uint64_t contended_weight(const struct run *run, const struct sample *sample) {
    if (run->source != SOURCE_HARDWARE)
        return sample->weight;
    struct data_source source = data_source_decode(sample->data_source);
    return source.level == LEVEL_L1 && !source.locked ? 0 : sample->weight;
}

static void add_samples(struct search *search) {
    const struct run *run = &search->profile->run;
    uint64_t window = meeting_window(run);
    double total = MAX(search->profile->totals.weight, 1);
    g_autofree struct timeline *timelines = g_new0(struct timeline, search->suspects->len + 1);

    keep_suspect_visits(search);
    ARRAY_EACH(const struct visit, visit, search->visits) {
        const struct sample *sample =
            &g_array_index(search->recording->samples, struct sample, visit->sample);
        struct suspect *suspect = &g_array_index(search->suspects, struct suspect, visit->line);
        struct actor *actor = actor_for(search, visit->line, sample->tid,
                                        search->attributions->of_sample[visit->sample],
                                        sample->address, sample->size, sample->access);
        bool hitm = took_modified_line(search, sample);
        actor->samples++;
        actor->hitm += hitm;
        actor->share += contended_weight(run, sample) / total;
        suspect->samples++;
        suspect->signs.hitm += hitm;

        struct timeline *timeline = &timelines[visit->line];
        if (timeline->last)
            suspect->signs.meetings += samples_meet(run, timeline->last, sample, window);
        else
            timeline->first = sample;
        timeline->last = sample;
    }

    for (size_t i = 0; i < search->suspects->len; i++) {
        struct suspect *suspect = &g_array_index(search->suspects, struct suspect, i);
        if (!timelines[i].last)
            continue;
        double gaps = suspect->samples - 1;
        double span = MAX(timelines[i].last->time - timelines[i].first->time, 1);
        suspect->close_pairs = gaps * -expm1(-gaps * window / span);
    }
}

static int compare_actors(const void *left, const void *right) {
    const struct actor *a = left, *b = right;
    if (a->lifetime.from != b->lifetime.from)
        return COMPARE(a->lifetime.from, b->lifetime.from);
    return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->offset, b->offset);
}

/* Gives each suspect its actors, side by side in one array. */
static struct suspects gather(struct search *search) {
    struct suspects found = {.actors = g_new(struct actor, search->actors->len + 1)};
    found.all.count = search->suspects->len;
    found.all.items = (void *)g_array_free(g_steal_pointer(&search->suspects), false);
    ARRAY_EACH(const struct actor, actor, search->actors) {
        found.all.items[actor->suspect].actors.count++;
    }
    struct actor *next = found.actors;
    LIST_EACH(suspect, found.all) {
        suspect->actors.items = next;
        next += suspect->actors.count;
        suspect->actors.count = 0;
    }
    ARRAY_EACH(const struct actor, actor, search->actors) {
        struct suspect *suspect = &found.all.items[actor->suspect];
        suspect->actors.items[suspect->actors.count++] = *actor;
    }
    LIST_EACH(suspect, found.all) {
        qsort(suspect->actors.items, suspect->actors.count, sizeof(struct actor), compare_actors);
    }
    return found;
}

struct suspects suspects_find(const struct profile *profile,
                              const struct attributions *attributions) {
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct seen_line));
    g_autoptr(GArray) visits = g_array_new(false, false, sizeof(struct visit));
    g_autoptr(GArray) actors = g_array_new(false, false, sizeof(struct actor));
    struct search search = {
        .profile = profile,
        .attributions = attributions,
        .recording = attributions->recording,
        .line_size = profile->run.geometry.line_size,
        .lines = lines,
        .visits = visits,
        .actors = actors,
        .suspects = g_array_new(false, false, sizeof(struct suspect)),
    };
    /* The simulator's samples carry no cost, and its threads never run at once. */
    if (profile->run.source != SOURCE_SIM)
        see_samples(&search);
    add_bursts(&search);
    numbering_clear(&search.line_numbers);
    add_samples(&search);
    numbering_clear(&search.actor_numbers);
    lifetimes_fill(actors, search.recording, meeting_window(&profile->run));
    return gather(&search);
}

void suspects_clear(struct suspects *suspects) {
    g_free(suspects->all.items);
    g_free(suspects->actors);
}
