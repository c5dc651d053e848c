#include "analyzer/sharing/visits.h"

#include "analyzer/sharing/numbering.h"
#include "core/profile/data_source.h"
#include "core/recording/locations.h"

enum {
    MEETING_NS_MAX = 1100000,
    TIMER_MEETING_NS_MAX = 4400000,
    PRIVATE_RUN = 10, /* samples in a row from one thread */
    /* A simulated transfer is never charged more: the rest of its site's cost has other causes. */
    TRANSFER_CYCLES_MAX = 300,
};
/* Of the time at a plain access that follows a contended store; the rest is its own. */
static const double LATE_PART = 0.5;

struct seen_line {
    uint32_t last_tid;
    uint32_t mentions, changes; /* of thread, from one mention to the next */
    bool shared, written, watched;
};

/* A record that concerns a line. Most lines are of no interest, so these are small. */
struct mention {
    uint64_t time;
    uint32_t line;
    uint32_t index : 30, kind : 2;
};
G_STATIC_ASSERT(VISIT_BURST < 4);

struct burst_counts {
    uint64_t touches, avoidable;
    bool is_filtered;
};

struct search {
    const struct profile *profile;
    const struct attributions *attributions;
    const struct recording *recording;
    uint64_t line_size;
    struct address_spaces *data;
    struct numbering line_numbers;
    GArray *lines, *mentions;
    struct burst_counts *bursts;
    double *transfer_shares;
};

uint64_t meeting_interval(const struct run *run) {
    /* A sampling period, and a tenth more for jitter. Timers keep step, so with less than a period
     * two of them might never meet. */
    return MIN(run->source == SOURCE_TIMER ? TIMER_MEETING_NS_MAX : MEETING_NS_MAX,
               1.1e9 / MAX(run->frequency, 1));
}

bool visits_are_apart(const struct run *run, const struct visit *a, const struct visit *b) {
    /* Threads that take turns on one CPU share its cache. A file may not say which CPU it was. */
    return a->tid != b->tid && (a->cpu != b->cpu || (run->transport == TRANSPORT_FILE && !b->cpu));
}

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

static struct seen_line *line_at(struct search *search, struct location at) {
    uint32_t number =
        numbering_get(&search->line_numbers, at.space, at.offset & -search->line_size);
    g_array_set_size(search->lines, search->line_numbers.count);
    return &g_array_index(search->lines, struct seen_line, number);
}

static bool is_contested(const struct seen_line *line) {
    return line->shared && line->written;
}

/* `tid` is 0 for no access. */
static void mention(struct search *search, struct seen_line *line, struct mention mention,
                    uint32_t tid, bool writes) {
    bool changes = tid && line->last_tid && tid != line->last_tid;
    line->last_tid = tid ?: line->last_tid;
    line->mentions++;
    line->changes += changes;
    line->shared |= changes;
    line->written |= writes;
    mention.line = line - (struct seen_line *)(void *)search->lines->data;
    g_array_append_val(search->mentions, mention);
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

static void mention_samples(struct search *search) {
    g_autoptr(GHashTable) threaded = threaded_processes(search->recording);
    const GArray *samples = search->recording->samples;
    for (size_t i = 0; i < samples->len && (g_hash_table_size(threaded) || search->data); i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        if (!is_evidence(search, i))
            continue;
        struct location at = location_of(search->data, sample->pid, sample->time, sample->address);
        if (location_is_shared(at) ||
            g_hash_table_contains(threaded, GUINT_TO_POINTER(sample->pid)))
            mention(search, line_at(search, at), (struct mention){sample->time, 0, i, VISIT_SAMPLE},
                    sample->tid,
                    sample->access & ACCESS_WRITE || took_modified_line(search, sample));
    }
}

/* Also where threads succeed each other. */
static bool is_private(const struct seen_line *line) {
    return line->changes <= line->mentions / PRIVATE_RUN;
}

/* The time at a line that no other thread takes away may be an earlier store's. */
static bool may_be_late(struct search *search, size_t index) {
    const struct sample *sample = &g_array_index(search->recording->samples, struct sample, index);
    if (sample->flags & SAMPLE_UNDECIDED)
        return filter_passes(search->attributions->filter, sample->time, sample->pid, sample->tid);
    if (!is_evidence(search, index) ||
        (sample->address ^ sample->store_address) < search->line_size)
        return false;
    const struct seen_line *line =
        line_at(search, location_of(search->data, sample->pid, sample->time, sample->address));
    return is_private(line) || !line->written;
}

static void mention_late_samples(struct search *search) {
    const GArray *samples = search->recording->samples;
    for (size_t i = 0; i < samples->len && search->recording->touches->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        if (!sample->store_address || !may_be_late(search, i))
            continue;
        struct seen_line *line = line_at(
            search, location_of(search->data, sample->pid, sample->time, sample->store_address));
        if (line->watched && is_contested(line))
            mention(search, line, (struct mention){sample->time, 0, i, VISIT_LATE_SAMPLE},
                    sample->tid, true);
    }
}

static void mention_bursts(struct search *search) {
    const GArray *touches = search->recording->touches, *bursts = search->recording->bursts;
    for (size_t i = 0; i < touches->len; i++) {
        const struct touch *touch = &g_array_index(touches, struct touch, i);
        struct burst_counts *counts = &search->bursts[touch->burst];
        uint64_t time = g_array_index(bursts, struct burst, touch->burst).time;
        counts->is_filtered |= search->attributions->of_touch[i] == UNATTRIBUTED;
        if (search->attributions->of_touch[i] == UNATTRIBUTED)
            continue;
        counts->touches += touch->count;
        counts->avoidable += touch->avoidable;
        mention(
            search, line_at(search, location_of(search->data, touch->pid, time, touch->address)),
            (struct mention){time, 0, i, VISIT_TOUCH}, touch->tid, touch->access & ACCESS_WRITE);
    }
    for (size_t i = 0; i < bursts->len; i++) {
        const struct burst *burst = &g_array_index(bursts, struct burst, i);
        if (search->bursts[i].is_filtered && !search->bursts[i].touches)
            continue;
        struct seen_line *line =
            line_at(search, location_of(search->data, burst->pid, burst->time, burst->line));
        line->watched = true;
        mention(search, line, (struct mention){burst->time, 0, i, VISIT_BURST}, 0, false);
    }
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

/* Where hardware tells, a load that the thread's own cache served is no cost of sharing. */
static uint64_t contended_weight(const struct run *run, const struct sample *sample) {
    if (run->source != SOURCE_HARDWARE)
        return sample->weight;
    struct data_source source = data_source_decode(sample->data_source);
    return source.level == LEVEL_L1 && !source.locked ? 0 : sample->weight;
}

static struct visit visit_at(const struct search *search, uint64_t address, uint32_t size) {
    uint32_t offset = address & (search->line_size - 1);
    return (struct visit){
        .line = address - offset, .offset = offset, .size = MIN(size, search->line_size - offset)};
}

static struct visit visit_of_sample(const struct search *search, const struct mention *mention) {
    const struct sample *sample =
        &g_array_index(search->recording->samples, struct sample, mention->index);
    bool is_late = mention->kind == VISIT_LATE_SAMPLE;
    struct visit visit =
        visit_at(search, is_late ? sample->store_address : sample->address, sample->size);
    visit.pid = sample->pid;
    visit.tid = sample->tid;
    visit.cpu = sample->cpu;
    visit.access = is_late ? 0 : sample->access;
    visit.is_guess = sample->flags & SAMPLE_UNDECIDED || sample_may_pass_stores(sample);
    visit.attribution = search->attributions->of_sample[mention->index];
    visit.hitm = took_modified_line(search, sample);
    visit.share = (is_late && sample_may_pass_stores(sample) ? LATE_PART : 1) *
                  (double)contended_weight(&search->profile->run, sample) /
                  MAX(search->profile->totals.weight, 1);
    return visit;
}

static struct visit visit_of_touch(const struct search *search, uint32_t index) {
    const struct touch *touch = &g_array_index(search->recording->touches, struct touch, index);
    struct visit visit = visit_at(search, touch->address, touch->size);
    visit.pid = touch->pid;
    visit.tid = touch->tid;
    visit.access = touch->access;
    visit.attribution = search->attributions->of_touch[index];
    visit.touches = touch->count;
    visit.transfers = touch->transfers;
    visit.avoidable = touch->avoidable;
    visit.share = touch->transfers * search->transfer_shares[visit.attribution];
    return visit;
}

static struct visit visit_of(const struct search *search, const struct mention *mention) {
    const struct burst *burst =
        mention->kind == VISIT_BURST
            ? &g_array_index(search->recording->bursts, struct burst, mention->index)
            : NULL;
    struct visit visit = burst
                             ? (struct visit){.line = burst->line,
                                              .pid = burst->pid,
                                              .touches = search->bursts[mention->index].touches,
                                              .transfers = burst->transfers,
                                              .avoidable = search->bursts[mention->index].avoidable}
                         : mention->kind == VISIT_TOUCH ? visit_of_touch(search, mention->index)
                                                        : visit_of_sample(search, mention);
    visit.kind = mention->kind;
    visit.time = mention->time;
    return visit;
}

static void *writer_key(const struct visit *visit) {
    return GSIZE_TO_POINTER((gsize)visit->tid << 16 | visit->offset);
}

/* A late sample is named as the write that a burst saw there, and without one is dropped. A guess
 * needs its own thread to have been seen. */
static void name_late_samples(const struct search *search, GArray *visits) {
    g_autofree struct visit *writes = NULL;
    g_autoptr(GHashTable) writers = NULL;
    guint kept = 0;
    ARRAY_EACH(struct visit, visit, visits) {
        if (visit->kind == VISIT_LATE_SAMPLE && !writes) {
            writes = g_new0(struct visit, search->line_size);
            writers = g_hash_table_new(NULL, NULL);
            ARRAY_EACH(const struct visit, touch, visits) {
                if (touch->kind != VISIT_TOUCH || !(touch->access & ACCESS_WRITE))
                    continue;
                g_hash_table_add(writers, writer_key(touch));
                if (touch->touches > writes[touch->offset].touches)
                    writes[touch->offset] = *touch;
            }
        }
        if (visit->kind == VISIT_LATE_SAMPLE &&
            (!visit->is_guess || g_hash_table_contains(writers, writer_key(visit)))) {
            visit->attribution = writes[visit->offset].attribution;
            visit->size = writes[visit->offset].size;
            visit->access = writes[visit->offset].access;
        }
        if (visit->kind != VISIT_LATE_SAMPLE || visit->access)
            g_array_index(visits, struct visit, kept++) = *visit;
    }
    g_array_set_size(visits, kept);
}

static int compare_times(const void *a, const void *b) {
    return COMPARE(((const struct visit *)a)->time, ((const struct visit *)b)->time);
}

/* Samples come in order or nearly so, and bursts after them. */
static void sort_by_time(GArray *visits) {
    for (guint i = 1; i < visits->len; i++) {
        if (compare_times(&g_array_index(visits, struct visit, i - 1),
                          &g_array_index(visits, struct visit, i)) > 0) {
            g_array_sort(visits, compare_times);
            return;
        }
    }
}

static void take_lines(const struct search *search, void (*take)(void *, struct visits),
                       void *context) {
    const struct seen_line *lines = (const void *)search->lines->data;
    const struct mention *mentions = (const void *)search->mentions->data;
    /* Chains each line's mentions, by their indices plus 1. */
    g_autofree uint32_t *first = g_new0(uint32_t, search->lines->len + 1),
                        *next = g_new(uint32_t, search->mentions->len + 1);
    for (guint i = search->mentions->len; i--;) {
        uint32_t line = mentions[i].line;
        next[i] = first[line];
        first[line] = is_contested(&lines[line]) || lines[line].watched ? i + 1 : 0;
    }
    g_autoptr(GArray) visits = g_array_new(false, false, sizeof(struct visit));
    for (guint line = 0; line < search->lines->len; line++) {
        g_array_set_size(visits, 0);
        for (uint32_t at = first[line]; at; at = next[at - 1]) {
            struct visit visit = visit_of(search, &mentions[at - 1]);
            g_array_append_val(visits, visit);
        }
        name_late_samples(search, visits);
        sort_by_time(visits);
        if (visits->len)
            take(context, (struct visits){(const void *)visits->data, visits->len});
    }
}

void visits_by_line(const struct profile *profile, const struct attributions *attributions,
                    void (*take)(void *context, struct visits visits), void *context) {
    const struct recording *recording = attributions->recording;
    SCOPED(address_spaces)
    data = recording->data_mappings->len ? address_spaces_of(recording, recording->data_mappings)
                                         : NULL;
    g_autoptr(GArray) lines = g_array_new(false, true, sizeof(struct seen_line));
    g_autoptr(GArray) mentions = g_array_new(false, false, sizeof(struct mention));
    g_autofree struct burst_counts *bursts =
        g_new0(struct burst_counts, recording->bursts->len + 1);
    struct search search = {profile,
                            attributions,
                            recording,
                            profile->run.geometry.line_size,
                            data,
                            .lines = lines,
                            .mentions = mentions,
                            .bursts = bursts};
    search.transfer_shares = transfer_shares(&search);
    /* The simulator's samples carry no cost, and its threads never run at once. */
    if (profile->run.source != SOURCE_SIM)
        mention_samples(&search);
    mention_bursts(&search);
    mention_late_samples(&search);
    numbering_clear(&search.line_numbers);
    take_lines(&search, take, context);
    g_free(search.transfer_shares);
}
