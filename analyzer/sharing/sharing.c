/* Reports the patterns that are real and cost something, and says why the others are not. */
#include "analyzer/sharing/sharing.h"

#include "analyzer/sharing/patterns.h"

enum {
    MIN_MEETINGS = 8,
    MEETINGS_OVER_SAME = 20, /* at most, for true sharing */
    MIN_HITM = 3,
    BUSY_OVER_AVOIDABLE = 3, /* bursts, at most, for false sharing */
    /* So many bursts that saw no transfer clear a line. */
    CLEARING_BURSTS = 3,
    /* Below this, the count of meetings is too coarse to scale a cost by. */
    RELIABLE_MEETINGS = 30,
    ACCESSORS_MAX = 256,
    SUSPECTS_MAX = 100,
    /* A window is part of a period unless another loses this many times as much a second. */
    PEAK_OVER_PERIOD = 20,
    INCIDENT_OVER_RUN = 10,
};
/* Of the meetings expected. Threads that work in phases meet only where one gives way. */
static const double CONCURRENT_MEETINGS = 0.3;
/* Of the memory cost: an unwatched line with less is not even listed. */
static const double SUSPECT_MIN_SHARE = 0.005;
static const double INCIDENT_SECONDS_MIN = 0.25, PERIODS_APART = 0.25;

static bool is_confirmed(const struct pattern *pattern, const struct run *run) {
    const struct signs *signs = &pattern->signs;
    /* The simulator does not interleave threads finely enough to show collisions within a visit. */
    bool is_shown = pattern->kind == SHARING_TRUE ||
                    (run->source == SOURCE_SIM && pattern->costliest->ownership == OWNED_BY_NONE) ||
                    signs->avoidable_bursts * BUSY_OVER_AVOIDABLE >= signs->busy_bursts;
    return (signs->busy_bursts && is_shown) || signs->hitm >= MIN_HITM;
}

/* The part of the pattern's time during which its threads were at work together. */
static double concurrent_part(const struct signs *signs) {
    if (signs->hitm || signs->expected_meetings < RELIABLE_MEETINGS)
        return 1;
    return MIN(1, signs->meetings / signs->expected_meetings);
}

static double finding_share(const struct pattern *pattern) {
    return MIN(1, pattern->share * concurrent_part(&pattern->signs));
}

static double loss_rate(const struct pattern *pattern, const struct suspect *suspect) {
    return suspect_cost(suspect, pattern->kind) /
           MAX((double)(suspect->to - suspect->from) / 1e9, PERIODS_APART);
}

static int compare_periods(const void *a, const void *b) {
    return COMPARE(((const struct period *)a)->from, ((const struct period *)b)->from);
}

static GArray *periods_of(const struct pattern *pattern, const struct run *run) {
    GArray *periods = g_array_new(false, false, sizeof(struct period));
    double peak = 0;
    for (guint i = 0; i < pattern->suspects->len; i++)
        peak = MAX(peak, loss_rate(pattern, pattern->suspects->pdata[i]));
    for (guint i = 0; i < pattern->suspects->len && run->source != SOURCE_SIM; i++) {
        const struct suspect *suspect = pattern->suspects->pdata[i];
        struct period period = {(double)suspect->from / 1e9, (double)suspect->to / 1e9};
        if (loss_rate(pattern, suspect) * PEAK_OVER_PERIOD >= peak)
            g_array_append_val(periods, period);
    }
    g_array_sort(periods, compare_periods);
    guint kept = 0;
    ARRAY_EACH(const struct period, period, periods) {
        struct period *last = kept ? &g_array_index(periods, struct period, kept - 1) : NULL;
        if (last && period->from <= last->to + PERIODS_APART)
            last->to = MAX(last->to, period->to);
        else
            g_array_index(periods, struct period, kept++) = *period;
    }
    return g_array_set_size(periods, kept);
}

/* An incident, or two threads among many, may be a small part of the run and still matter. */
static bool is_worth_telling(const struct pattern *pattern, const struct profile *profile) {
    double share = pattern->share * concurrent_part(&pattern->signs), seconds = 0;
    if (run_share(profile, share) >= FINDING_MIN_SHARE)
        return true;
    if (profile->run.source != SOURCE_TIMER)
        return false;
    g_autoptr(GArray) periods = periods_of(pattern, &profile->run);
    ARRAY_EACH(const struct period, period, periods) {
        seconds += period->to - period->from;
    }
    return share * (double)profile->totals.weight / 1e9 >=
           INCIDENT_OVER_RUN * FINDING_MIN_SHARE * MAX(seconds, INCIDENT_SECONDS_MIN);
}

/* For one that is not confirmed: what speaks against it, or else ACQUITTAL_UNDECIDED. */
static enum acquittal doubt_of(const struct pattern *pattern, const struct run *run) {
    const struct signs *signs = &pattern->signs;
    if (signs->busy_bursts)
        return pattern->is_calm ? ACQUITTAL_TOO_SMALL : ACQUITTAL_HANDED_OVER;
    /* Threads that take turns faster than they are sampled meet all the time, so no number of
     * meetings outweighs the bursts. */
    if (pattern->is_calm || run->source == SOURCE_SIM || run->abilities & RUN_SEES_HITM ||
        signs->quiet_bursts + signs->empty_bursts >= CLEARING_BURSTS)
        return signs->empty_bursts > signs->quiet_bursts ? ACQUITTAL_NOT_TOUCHED
                                                         : ACQUITTAL_NO_TRANSFERS;
    return signs->expected_meetings >= MIN_MEETINGS &&
                   signs->meetings < CONCURRENT_MEETINGS * signs->expected_meetings
               ? ACQUITTAL_NOT_TOGETHER
               : ACQUITTAL_UNDECIDED;
}

/* False if it makes a finding. */
static bool acquit(struct patterns *patterns, const struct pattern *pattern,
                   const struct profile *profile, enum acquittal *why) {
    bool confirmed = !pattern->is_calm && is_confirmed(pattern, &profile->run);
    *why = confirmed ? ACQUITTAL_UNDECIDED : doubt_of(pattern, &profile->run);
    if (*why == ACQUITTAL_UNDECIDED && !is_worth_telling(pattern, profile))
        *why = ACQUITTAL_TOO_SMALL;
    if (*why == ACQUITTAL_UNDECIDED && pattern_is_outweighed(patterns, pattern))
        *why = ACQUITTAL_OUTWEIGHED;
    /* Threads that never meet at the same bytes may as well be taking neighbours in turn. */
    const struct signs *signs = &pattern->signs;
    bool is_shown = signs->meetings >= MIN_MEETINGS &&
                    (pattern->kind == SHARING_FALSE ||
                     signs->same_meetings * MEETINGS_OVER_SAME >= signs->meetings);
    return *why != ACQUITTAL_UNDECIDED || !(confirmed || is_shown);
}

static int compare_accessors(const void *left, const void *right) {
    const struct accessor *a = left, *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->offset, b->offset);
}

static const char *thread_name(struct profile *profile, GHashTable *names, uint32_t tid) {
    return profile_text(profile, g_hash_table_lookup(names, GUINT_TO_POINTER(tid)));
}

/* One accessor for each offset, and each owner that ran beside the costliest. */
static void fill_accessors(struct profile *profile, struct sharing *sharing,
                           const struct pattern *pattern, GHashTable *names) {
    g_autoptr(GArray) accessors = g_array_new(false, true, sizeof(struct accessor));
    g_autofree double *highest = g_new0(double, pattern->costliest->actors.count);
    struct numbering numbers = {0};
    LIST_EACH(actor, pattern->costliest->actors) {
        if (!actor->accessor_to[pattern->kind] ||
            !lifetimes_overlap(actor->lifetime, pattern->lead->lifetime))
            continue;
        uint32_t task = pattern->kind == SHARING_FALSE ? actor->task : 0;
        uint32_t number =
            numbering_get(&numbers, task ? actor_owner(actor) : actor->tid, actor->offset);
        bool is_new = number == accessors->len, costlier = is_new || actor->share > highest[number];
        if (is_new)
            g_array_append_vals(
                accessors, &(struct accessor){.field = NONE, .offset = actor->offset, .task = task},
                1);
        struct accessor *accessor = &g_array_index(accessors, struct accessor, number);
        if (costlier) {
            highest[number] = actor->share;
            accessor->tid = actor->tid;
            accessor->thread_name = thread_name(profile, names, actor->tid);
            accessor->site = actor->attribution->site;
        }
        if (actor->attribution->fields.count && (costlier || accessor->field == NONE))
            accessor->field = actor->attribution->fields.items[0];
        accessor->size = MAX(accessor->size, actor->size);
        accessor->access |= actor->access;
        accessor->share += actor->cost[pattern->kind] * concurrent_part(&pattern->signs);
    }
    numbering_clear(&numbers);
    g_array_sort(accessors, compare_accessors);
    g_array_set_size(accessors, MIN(accessors->len, ACCESSORS_MAX));
    PROFILE_FILL(profile, sharing->accessors, accessors);
}

static int compare_fields(const void *a, const void *b) {
    return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

/* Adds what each field loses to `contended`, which is NULL or indexed like the profile's fields. */
static GArray *fields_of(const struct pattern *pattern, double *contended) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GArray *fields = g_array_new(false, false, sizeof(int32_t));
    for (size_t i = 0; i < pattern->suspects->len; i++) {
        const struct suspect *suspect = pattern->suspects->pdata[i];
        LIST_EACH(actor, suspect->actors) {
            if (!pattern_has(pattern, actor))
                continue;
            LIST_EACH(field, actor->attribution->fields) {
                if (g_hash_table_add(seen, GINT_TO_POINTER(*field + 1)))
                    g_array_append_val(fields, *field);
                if (contended)
                    contended[*field] += actor->cost[pattern->kind] *
                                         concurrent_part(&pattern->signs) /
                                         actor->attribution->fields.count;
            }
        }
    }
    g_array_sort(fields, compare_fields);
    return fields;
}

static struct sharing finding_of(struct profile *profile, const struct pattern *pattern,
                                 GHashTable *names, double *contended) {
    const struct signs *signs = &pattern->signs;
    bool watched = signs->busy_bursts || signs->quiet_bursts;
    struct sharing sharing = {
        .kind = pattern->kind,
        .neighbours = pattern->neighbours,
        .pid = pattern->costliest->pid,
        .line = pattern->costliest->line,
        .lines = pattern->lines,
        .share = finding_share(pattern),
        .confirmed = is_confirmed(pattern, &profile->run),
        .across_processes = pattern->costliest->across_processes,
        .transfers = watched ? (int64_t)signs->transfers : COUNT_UNKNOWN,
        .hitm = profile->run.abilities & RUN_SEES_HITM ? (int64_t)signs->hitm : COUNT_UNKNOWN,
        .ownership =
            pattern->kind == SHARING_FALSE ? pattern->costliest->ownership : OWNED_BY_THREADS,
    };
    g_autoptr(GArray) fields = fields_of(pattern, contended),
                      periods = periods_of(pattern, &profile->run);
    fill_accessors(profile, &sharing, pattern, names);
    PROFILE_FILL(profile, sharing.fields, fields);
    PROFILE_FILL(profile, sharing.periods, periods);
    return sharing;
}

static void add_suspect(struct profile *profile, GArray *suspects, const struct pattern *pattern,
                        enum acquittal why) {
    struct suspect_lines suspect = {why, pattern->costliest->pid, pattern->costliest->line,
                                    .lines = pattern->lines};
    const struct signs *signs = &pattern->signs;
    for (guint i = 0; i < pattern->suspects->len; i++) {
        LIST_EACH(actor, ((const struct suspect *)pattern->suspects->pdata[i])->actors) {
            suspect.share =
                MIN(1, suspect.share + (pattern_has(pattern, actor) ? actor->share : 0));
        }
    }
    if (suspect.share < SUSPECT_MIN_SHARE && !signs->busy_bursts && !signs->quiet_bursts &&
        !signs->empty_bursts)
        return;
    g_autoptr(GArray) fields = fields_of(pattern, NULL);
    PROFILE_FILL(profile, suspect.fields, fields);
    g_array_append_val(suspects, suspect);
}

static void mark_accesses(const struct attributions *attributions, const struct pattern *pattern,
                          guint number) {
    for (guint i = 0; attributions->findings && i < pattern->suspects->len; i++)
        LIST_EACH(actor, ((const struct suspect *)pattern->suspects->pdata[i])->actors) {
            void *key = attribution_key(actor->attribution - attributions->all.items, actor->tid);
            if (pattern_has(pattern, actor) && !g_hash_table_contains(attributions->findings, key))
                g_hash_table_insert(attributions->findings, key, GUINT_TO_POINTER(number));
        }
}

static int compare_findings(const void *a, const void *b) {
    return COMPARE(finding_share(*(struct pattern *const *)b),
                   finding_share(*(struct pattern *const *)a));
}

static int compare_suspects(const void *a, const void *b) {
    return COMPARE(((const struct suspect_lines *)b)->share,
                   ((const struct suspect_lines *)a)->share);
}

/* A line with a finding may have had a calm window too, or a little of the other kind. */
static void drop_found_lines(GArray *suspects, const GArray *findings) {
    g_autoptr(GHashTable) lines = g_hash_table_new(g_int64_hash, g_int64_equal);
    ARRAY_EACH(struct sharing, finding, findings) {
        g_hash_table_add(lines, &finding->line);
    }
    for (guint i = suspects->len; i--;)
        if (g_hash_table_contains(lines, &g_array_index(suspects, struct suspect_lines, i).line))
            g_array_remove_index_fast(suspects, i);
}

static void report(struct profile *profile, struct patterns *patterns,
                   const struct attributions *attributions) {
    g_autoptr(GHashTable) names = recording_thread_names(attributions->recording);
    g_autoptr(GPtrArray) guilty = g_ptr_array_new();
    g_autoptr(GArray) findings = g_array_new(false, false, sizeof(struct sharing));
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(struct suspect_lines));
    g_autofree double *contended = g_new0(double, profile->fields.count + 1);
    ARRAY_EACH(const struct pattern, pattern, patterns->all) {
        enum acquittal why;
        if (acquit(patterns, pattern, profile, &why))
            add_suspect(profile, suspects, pattern, why);
        else
            g_ptr_array_add(guilty, (void *)pattern);
    }
    g_ptr_array_sort(guilty, compare_findings);
    for (guint i = 0; i < guilty->len; i++) {
        struct sharing sharing = finding_of(profile, guilty->pdata[i], names, contended);
        mark_accesses(attributions, guilty->pdata[i], g_array_append_val(findings, sharing)->len);
    }
    PROFILE_FILL(profile, profile->sharing, findings);
    drop_found_lines(suspects, findings);
    g_array_sort(suspects, compare_suspects);
    g_array_set_size(suspects, MIN(suspects->len, SUSPECTS_MAX));
    PROFILE_FILL(profile, profile->suspects, suspects);

    double transfer = speeds_transfer(&profile->speeds);
    for (size_t i = 0; i < profile->fields.count; i++) {
        /* A line that another core holds misses both private caches. */
        double hitm = profile->run.source == SOURCE_TIMER
                          ? contended[i] * profile->totals.weight / transfer
                          : 0;
        struct estimates transfers = {.l1 = hitm, .l2 = hitm, .hitm = hitm};
        estimates_add(&profile->fields.items[i].estimated, transfers, 1);
        estimates_add(&profile->totals.estimated, transfers, 1);
        if (contended[i] > profile->fields.items[i].share / 2)
            profile->fields.items[i].served_from = LEVEL_PEER;
    }
}

void sharing_find(struct profile *profile, const struct attributions *attributions) {
    struct suspects suspects = suspects_find(profile, attributions);
    struct patterns patterns = patterns_find(suspects, profile);
    report(profile, &patterns, attributions);
    patterns_clear(&patterns);
    suspects_clear(&suspects);
}
