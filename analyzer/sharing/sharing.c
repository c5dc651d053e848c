/* Gathers judged lines into patterns, and reports the patterns that are real and cost something. */
#include "analyzer/sharing/sharing.h"

#include "analyzer/sharing/numbering.h"
#include "analyzer/sharing/suspects.h"

enum {
    MIN_MEETINGS = 8,
    MIN_HITM = 3,
    /* So many bursts that saw the line used, but no transfer, clear it. */
    CLEARING_BURSTS = 3,
    /* Below this, the count of meetings is too coarse to scale a cost by. */
    RELIABLE_MEETINGS = 30,
    /* On fewer lines, every element is seen often enough to tell whose it is. */
    TABLE_LINES = 4,
    TABLE_ELEMENTS = 3,
    ACCESSORS_MAX = 256,
};
/* Of the meetings expected. Threads that work in phases meet only where one gives way. */
static const double CONCURRENT_MEETINGS = 0.3;
static const double MIN_CONFIRMED_SHARE = 0.002, MIN_UNCONFIRMED_SHARE = 0.01;

/* Lines that are shared in one way and have fields in common. */
struct pattern {
    enum sharing_kind kind;
    enum neighbours neighbours;
    struct signs signs;
    double share;
    const struct suspect *costliest;
    const struct actor *lead; /* its costliest accessor */
    double costliest_share;
    GPtrArray *suspects;
};

struct patterns {
    GArray *all;
    struct numbering names; /* see name_number */
    GArray *of_name;        /* int32_t: an index into `all`, or NONE */
};

static void pattern_clear(void *pattern) {
    g_ptr_array_unref(((struct pattern *)pattern)->suspects);
}

/* An actor goes by its field, or by its instruction where it has none. */
static int32_t *pattern_slot(struct patterns *patterns, const struct actor *actor,
                             enum sharing_kind kind, enum neighbours neighbours) {
    const struct attribution *attribution = actor->attribution;
    enum {
        BY_FIELD,
        BY_SITE,
        BY_LINE
    } by = attribution->fields.count   ? BY_FIELD
           : attribution->site != NONE ? BY_SITE
                                       : BY_LINE;
    uint64_t name = by == BY_FIELD  ? (uint32_t)attribution->fields.items[0]
                    : by == BY_SITE ? (uint32_t)attribution->site
                                    : actor->suspect;
    uint32_t number = numbering_get(&patterns->names, by << 16 | neighbours << 8 | kind, name);
    int32_t none = NONE;
    if (number == patterns->of_name->len)
        g_array_append_val(patterns->of_name, none);
    return &g_array_index(patterns->of_name, int32_t, number);
}

static void signs_add(struct signs *sum, const struct signs *more) {
    sum->meetings += more->meetings;
    sum->expected_meetings += more->expected_meetings;
    sum->busy_bursts += more->busy_bursts;
    sum->quiet_bursts += more->quiet_bursts;
    sum->transfers += more->transfers;
}

static void patterns_add(struct patterns *patterns, const struct suspect *suspect,
                         enum sharing_kind kind, enum neighbours neighbours) {
    const struct actor *lead = NULL;
    double share = 0;
    uint64_t hitm = 0;
    LIST_EACH(actor, suspect->actors) {
        share += actor->kind == kind ? actor->contended : 0;
        hitm += actor->kind == kind ? actor->hitm : 0;
        if (actor->accessor_to[kind] && (!lead || actor->share > lead->share))
            lead = actor;
    }
    if (!lead)
        return;

    int32_t index = *pattern_slot(patterns, lead, kind, neighbours);
    if (index == NONE) {
        struct pattern fresh = {kind, neighbours, .suspects = g_ptr_array_new()};
        index = patterns->all->len;
        g_array_append_val(patterns->all, fresh);
    }
    LIST_EACH(actor, suspect->actors) {
        int32_t *slot =
            actor->accessor_to[kind] ? pattern_slot(patterns, actor, kind, neighbours) : NULL;
        if (slot && *slot == NONE)
            *slot = index;
    }

    struct pattern *pattern = &g_array_index(patterns->all, struct pattern, index);
    signs_add(&pattern->signs, &suspect->signs);
    pattern->signs.hitm += hitm;
    pattern->share += share;
    g_ptr_array_add(pattern->suspects, (void *)suspect);
    if (!pattern->costliest || share > pattern->costliest_share) {
        pattern->costliest = suspect;
        pattern->lead = lead;
        pattern->costliest_share = share;
    }
}

/* Whether it covers many lines, or its lead's instruction reaches several elements of one. */
static bool is_table(const struct pattern *pattern) {
    const struct actor *lead = pattern->lead;
    unsigned elements = 0;
    LIST_EACH(actor, pattern->costliest->actors) {
        elements += actor->tid == lead->tid && actor->attribution == lead->attribution &&
                    actor->access == lead->access;
    }
    return pattern->suspects->len >= TABLE_LINES || elements >= TABLE_ELEMENTS;
}

/* Over the many lines of an array, samples are too few to judge each: some elements of a table that
 * all update are seen from one thread only, and a worker may seem to meet its successor. So a
 * pattern that is outweighed by one of the other kind, on the same fields, is put down to chance.
 */
static bool is_chance(struct patterns *patterns, const struct pattern *pattern) {
    bool falsely = pattern->kind == SHARING_FALSE;
    bool outweighed = false;
    LIST_EACH(actor, pattern->costliest->actors) {
        /* What is only read has no twin: it comes along with the contended elements. */
        if (!actor->accessor_to[pattern->kind] || (falsely && !(actor->access & ACCESS_WRITE)))
            continue;
        outweighed = true;
        int32_t index = falsely
                            ? *pattern_slot(patterns, actor, SHARING_TRUE, NEIGHBOURS_UNKNOWN)
                            : *pattern_slot(patterns, actor, SHARING_FALSE, NEIGHBOURS_ELEMENTS);
        if (index == NONE)
            return false;
        const struct pattern *twin = &g_array_index(patterns->all, struct pattern, index);
        if (twin->share <= pattern->share || twin->suspects->len < pattern->suspects->len ||
            !is_table(twin))
            return false;
    }
    return outweighed;
}

static bool is_confirmed(const struct signs *signs) {
    return signs->busy_bursts || signs->hitm >= MIN_HITM;
}

/* The part of the pattern's time during which its threads were at work together. */
static double concurrent_part(const struct signs *signs) {
    if (signs->hitm || signs->expected_meetings < RELIABLE_MEETINGS)
        return 1;
    return MIN(1, signs->meetings / signs->expected_meetings);
}

static bool is_reported(const struct pattern *pattern, const struct run *run) {
    const struct signs *signs = &pattern->signs;
    double share = pattern->share * concurrent_part(signs);
    if (is_confirmed(signs))
        return share >= MIN_CONFIRMED_SHARE;
    /* Threads that take turns faster than they are sampled meet all the time, so no number of
     * meetings outweighs the bursts. */
    if (run->source == SOURCE_SIM || run->abilities & RUN_SEES_HITM ||
        signs->quiet_bursts >= CLEARING_BURSTS)
        return false;
    return share >= MIN_UNCONFIRMED_SHARE && signs->meetings >= MIN_MEETINGS &&
           signs->meetings >= CONCURRENT_MEETINGS * signs->expected_meetings;
}

static int compare_accessors(const void *left, const void *right) {
    const struct accessor *a = left, *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->offset, b->offset);
}

static const char *thread_name(struct profile *profile, GHashTable *names, uint32_t tid) {
    return profile_text(profile, g_hash_table_lookup(names, GUINT_TO_POINTER(tid)));
}

/* One accessor for each offset, and each thread that ran beside the costliest. */
static void fill_accessors(struct profile *profile, struct sharing *sharing,
                           const struct pattern *pattern, GHashTable *names) {
    g_autoptr(GArray) accessors = g_array_new(false, true, sizeof(struct accessor));
    struct accessor *accessor = NULL;
    const struct actor *main_actor = NULL;
    LIST_EACH(actor, pattern->costliest->actors) {
        if (!actor->accessor_to[pattern->kind] ||
            !lifetimes_overlap(actor->lifetime, pattern->lead->lifetime))
            continue;
        if (!accessor || accessor->tid != actor->tid || accessor->offset != actor->offset) {
            struct accessor fresh = {actor->tid, thread_name(profile, names, actor->tid), NONE,
                                     NONE, .offset = actor->offset};
            g_array_append_val(accessors, fresh);
            accessor = &g_array_index(accessors, struct accessor, accessors->len - 1);
            main_actor = NULL;
        }
        bool costlier = !main_actor || actor->share > main_actor->share;
        if (costlier) {
            main_actor = actor;
            accessor->site = actor->attribution->site;
        }
        if (actor->attribution->fields.count && (costlier || accessor->field == NONE))
            accessor->field = actor->attribution->fields.items[0];
        accessor->size = MAX(accessor->size, actor->size);
        accessor->access |= actor->access;
        if (actor->kind == pattern->kind)
            accessor->share += actor->contended * concurrent_part(&pattern->signs);
    }
    g_array_sort(accessors, compare_accessors);
    g_array_set_size(accessors, MIN(accessors->len, ACCESSORS_MAX));
    PROFILE_FILL(profile, sharing->accessors, accessors);
}

static int compare_fields(const void *a, const void *b) {
    return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

/* Adds what each field loses to `contended`, which is indexed like the profile's fields. */
static void fill_fields(struct profile *profile, struct sharing *sharing,
                        const struct pattern *pattern, double *contended) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(int32_t));
    for (size_t i = 0; i < pattern->suspects->len; i++) {
        const struct suspect *suspect = pattern->suspects->pdata[i];
        LIST_EACH(actor, suspect->actors) {
            if (!actor->accessor_to[pattern->kind])
                continue;
            LIST_EACH(field, actor->attribution->fields) {
                if (g_hash_table_add(seen, GINT_TO_POINTER(*field + 1)))
                    g_array_append_val(fields, *field);
                if (actor->kind == pattern->kind)
                    contended[*field] += actor->contended * concurrent_part(&pattern->signs) /
                                         actor->attribution->fields.count;
            }
        }
    }
    g_array_sort(fields, compare_fields);
    PROFILE_FILL(profile, sharing->fields, fields);
}

static struct sharing finding_of(const struct pattern *pattern, const struct run *run) {
    const struct signs *signs = &pattern->signs;
    bool watched = signs->busy_bursts || signs->quiet_bursts;
    return (struct sharing){
        .kind = pattern->kind,
        .neighbours = pattern->neighbours,
        .pid = pattern->costliest->pid,
        .line = pattern->costliest->line,
        .lines = pattern->suspects->len,
        .share = MIN(1, pattern->share * concurrent_part(signs)),
        .confirmed = is_confirmed(signs),
        .transfers = watched ? (int64_t)signs->transfers : COUNT_UNKNOWN,
        .hitm = run->abilities & RUN_SEES_HITM ? (int64_t)signs->hitm : COUNT_UNKNOWN,
    };
}

static GHashTable *thread_names(const struct recording *recording) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    ARRAY_EACH(const struct thread, thread, recording->threads) {
        if (thread->name && *thread->name)
            g_hash_table_insert(names, GUINT_TO_POINTER(thread->tid), (void *)thread->name);
    }
    return names;
}

static int compare_findings(const void *a, const void *b) {
    return COMPARE(((const struct sharing *)b)->share, ((const struct sharing *)a)->share);
}

static void report(struct profile *profile, struct patterns *patterns,
                   const struct recording *recording) {
    g_autoptr(GHashTable) names = thread_names(recording);
    g_autoptr(GArray) findings = g_array_new(false, false, sizeof(struct sharing));
    g_autofree double *contended = g_new0(double, profile->fields.count + 1);
    ARRAY_EACH(const struct pattern, pattern, patterns->all) {
        if (!is_reported(pattern, &profile->run) || is_chance(patterns, pattern))
            continue;
        struct sharing sharing = finding_of(pattern, &profile->run);
        fill_accessors(profile, &sharing, pattern, names);
        fill_fields(profile, &sharing, pattern, contended);
        g_array_append_val(findings, sharing);
    }
    g_array_sort(findings, compare_findings);
    PROFILE_FILL(profile, profile->sharing, findings);

    for (size_t i = 0; i < profile->fields.count; i++) {
        if (contended[i] > profile->fields.items[i].share / 2)
            profile->fields.items[i].served_from = LEVEL_PEER;
    }
}

/* Two samples cannot tell whose bytes are whose, and add little to a pattern's cost. */
static bool is_worth_judging(const struct suspect *suspect) {
    return suspect->samples + suspect->touches > 2 || suspect->signs.meetings ||
           suspect->signs.hitm;
}

void sharing_find(struct profile *profile, const struct attributions *attributions) {
    struct suspects suspects = suspects_find(profile, attributions);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct pattern));
    g_autoptr(GArray) of_name = g_array_new(false, false, sizeof(int32_t));
    g_array_set_clear_func(all, pattern_clear);
    struct patterns patterns = {.all = all, .of_name = of_name};

    LIST_EACH(suspect, suspects.all) {
        if (!is_worth_judging(suspect))
            continue;
        line_judge(suspect, profile);
        patterns_add(&patterns, suspect, SHARING_FALSE, line_neighbours(suspect, profile));
        patterns_add(&patterns, suspect, SHARING_TRUE, NEIGHBOURS_UNKNOWN);
    }
    report(profile, &patterns, attributions->recording);
    numbering_clear(&patterns.names);
    suspects_clear(&suspects);
}
