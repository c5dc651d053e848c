/* For each struct or variable with a cost but no advice: why to leave it alone, or what is known of
 * a cost that has no known fix. */
#include "analyzer/advice/adviser.h"
#include "analyzer/advice/wording.h"
#include "core/profile/names.h"

#include <math.h>

/* Of the memory cost: what is smaller gets no verdict at all. */
static const double MIN_SHARE = 0.01;
static const double GOOD_LINE_USE = 0.75;

struct subject {
    struct verdict verdict;
    int64_t samples;
    bool advised, contended, local;
    double lost_to_sharing;
    const struct loop *loop; /* with its costliest stream, or NULL */
    const struct stream *stream;
};

/* NULL unless even the high end of its footprint is near the core. */
static const char *reason_it_fits(struct profile *profile, const struct subject *subject) {
    const struct geometry *geometry = &profile->run.geometry;
    const struct stream *stream = subject->stream;
    struct demand largest = demand_of(profile, subject->loop, stream);
    double most = fmax(stream->footprint_high, stream->footprint);
    largest.footprint += most - stream->footprint;
    bool in_l1 = most <= geometry->l1.size;
    if (!in_l1 && !demand_fits(geometry, largest))
        return NULL;
    return profile_format(profile,
                          "It fits in cache: %s touches about %s of it, and %s holds %s. A "
                          "smaller layout would gain little.",
                          phrase_loop(profile, subject->loop),
                          text_bytes_roughly(stream->footprint).text, in_l1 ? "L1" : "L2",
                          text_bytes(in_l1 ? geometry->l1.size : geometry->l2.size).text);
}

static const char *obstacle_in_loop(struct profile *profile, const struct subject *subject) {
    const struct stream *stream = subject->stream;
    const char *loop = phrase_loop(profile, subject->loop);
    struct demand demand = demand_of(profile, subject->loop, stream);
    if (demand_fits(&profile->run.geometry, demand))
        return profile_format(profile,
                              "It may fit in cache, or not: %s touches %s to %s of it. Record "
                              "for longer to tell.",
                              loop, text_bytes_roughly(stream->footprint_low).text,
                              text_bytes_roughly(stream->footprint_high).text);
    const struct type *type = stream->type == NONE ? NULL : &profile->types.items[stream->type];
    if (stream->line_use >= GOOD_LINE_USE)
        return profile_format(profile,
                              "Its lines are well used already: %s uses %.0f%% of the bytes that "
                              "it fetches, so no layout would move much less.",
                              loop, 100 * stream->line_use);
    if (type && type_obstacle(type))
        return profile_format(profile, "Its layout must stay: %s.", type_obstacle(type));
    if (stream->is_lookup)
        return profile_format(
            profile,
            "%s searches chains of it, as a hash table does, so there is no order "
            "to store it in. Shorter chains or open addressing would miss less.",
            phrase_opening(profile, subject->loop));
    if (!stream_is_ordered(stream) && demand.lines < 1.5)
        return profile_format(
            profile,
            "%s visits it in no order and takes %s for each element, which is near the least "
            "that any layout allows.",
            phrase_opening(profile, subject->loop), phrase_lines(profile, demand.lines));
    return profile_format(profile,
                          "No layout or order that was tried would save a noticeable part of the "
                          "run, over all the loops that use it. The costliest is %s.",
                          loop);
}

static bool has_few_samples(const struct profile *profile, const struct subject *subject) {
    return subject->samples < SAMPLES_TO_ADVISE && profile->run.source != SOURCE_SIM;
}

static const char *ask_for_samples(struct profile *profile, const struct subject *subject) {
    return profile_format(profile,
                          "Too few samples to judge (%" G_GINT64_FORMAT
                          "). Record for longer, or raise the rate with -F.",
                          subject->samples);
}

/* NULL if nothing shows that it can be left alone. */
static const char *reason_to_leave(struct profile *profile, const struct subject *subject) {
    double part = runtime_fraction(profile, subject->verdict.share);
    /* In a long run, few samples mean a small share. */
    bool long_run = !is_worthwhile((double)SAMPLES_TO_ADVISE / MAX(profile->totals.samples, 1));
    if (has_few_samples(profile, subject) && !long_run)
        return is_worthwhile(part) ? NULL : ask_for_samples(profile, subject);
    if (!is_worthwhile(part) && isnan(profile->totals.memory_share))
        return profile_format(profile, "Too small a share to matter: %.1f%% of the memory cost.",
                              100 * subject->verdict.share);
    if (!is_worthwhile(part))
        return profile_format(profile, "Too small a share to matter: %.1f%% of the run.",
                              100 * part);
    if (is_worthwhile(runtime_fraction(profile, subject->lost_to_sharing)))
        return NULL;
    if (subject->contended)
        return "Threads share its lines, but that costs too little of the run to be worth a "
               "change.";
    bool is_judged = subject->stream && stream_is_judged(profile, subject->stream);
    if (subject->local &&
        !(is_judged && subject->stream->footprint > profile->run.geometry.l2.size))
        return "It lives on the stack, which stays in cache.";
    return is_judged && !has_few_samples(profile, subject) ? reason_it_fits(profile, subject)
                                                           : NULL;
}

static const char *phrase_evidence(struct profile *profile, const struct subject *subject) {
    const struct loop *loop = subject->loop;
    bool waits = loop->bound == BOUND_LATENCY || loop->bound == BOUND_BANDWIDTH;
    return profile_format(profile, " It touches %s%s%s%s.",
                          phrase_footprint(profile, subject->stream->footprint),
                          loop->ns_per_iteration > 0
                              ? profile_format(profile, ", at %.*f ns an iteration",
                                               loop->ns_per_iteration < 10, loop->ns_per_iteration)
                              : "",
                          waits ? ", and is bound by " : "", waits ? bound_name(loop->bound) : "");
}

static const char *describe_unsolved(struct profile *profile, const struct subject *subject) {
    if (is_worthwhile(runtime_fraction(profile, subject->lost_to_sharing)))
        return "Threads take its lines from each other, and more locks or padding would not end "
               "that. Only giving each thread its own part of the data would.";
    bool is_judged = subject->stream && stream_is_judged(profile, subject->stream);
    const char *obstacle =
        has_few_samples(profile, subject) ? ask_for_samples(profile, subject)
        : is_judged                       ? obstacle_in_loop(profile, subject)
                    : "Too few of its addresses are known to tell whether it misses the cache. "
                      "--source sim counts the misses exactly.";
    return profile_format(profile, "%s%s", obstacle,
                          is_judged ? phrase_evidence(profile, subject) : "");
}

/* So that advice near the threshold does not come and go unannounced. */
static const char *mention_small_advice(struct profile *profile, const char *target) {
    LIST_EACH(small, profile->small_advice)
        if (g_str_equal(small->target, target) &&
            is_worthwhile(NEAR_THRESHOLD * (1 - 1 / small->speedup.value)))
            return profile_format(profile,
                                  " \"%s\" may gain about %.0f%% (estimated), which is just under "
                                  "the least that is advised.",
                                  advice_kind_name(small->kind), 100 * (small->speedup.value - 1));
    return "";
}

static int compare_verdicts(const void *left, const void *right) {
    const struct verdict *a = left, *b = right;
    if (a->is_unsolved != b->is_unsolved)
        return a->is_unsolved ? -1 : 1;
    return a->share != b->share ? COMPARE(b->share, a->share) : strcmp(a->target, b->target);
}

/* By target. */
static GHashTable *find_subjects(const struct profile *profile) {
    GHashTable *subjects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    LIST_EACH(field, profile->fields) {
        struct subject *subject = g_hash_table_lookup(subjects, field->target);
        if (!subject) {
            subject = g_new0(struct subject, 1);
            subject->verdict = (struct verdict){field->target, .type = field->type};
            /* Its cost is reported with the allocations. */
            subject->advised = field->kind == FIELD_ALLOCATOR;
            subject->local = field->kind == FIELD_LOCAL;
            subject->contended = field->served_from == LEVEL_PEER;
            g_hash_table_insert(subjects, (void *)field->target, subject);
        }
        subject->verdict.share += field->share;
        subject->samples += MAX(field->reads, 0) + MAX(field->writes, 0);
    }
    LIST_EACH(loop, profile->loops) {
        LIST_EACH(stream, loop->streams) {
            struct subject *subject = g_hash_table_lookup(subjects, stream->target);
            if (subject && (!subject->stream || stream->share > subject->stream->share)) {
                subject->loop = loop;
                subject->stream = stream;
            }
        }
    }
    LIST_EACH(sharing, profile->sharing) {
        struct subject *subject =
            sharing->kind == SHARING_TRUE && sharing->fields.count
                ? g_hash_table_lookup(subjects,
                                      profile->fields.items[*sharing->fields.items].target)
                : NULL;
        if (subject)
            subject->lost_to_sharing += sharing->share;
    }
    LIST_EACH(advice, profile->advice) {
        LIST_EACH(field, advice->change.fields) {
            struct subject *subject =
                g_hash_table_lookup(subjects, profile->fields.items[*field].target);
            subject->advised = true;
        }
    }
    return subjects;
}

void verdicts_give(struct profile *profile) {
    g_autoptr(GHashTable) subjects = find_subjects(profile);
    g_autoptr(GArray) verdicts = g_array_new(false, false, sizeof(struct verdict));
    GHashTableIter each;
    g_hash_table_iter_init(&each, subjects);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct subject *subject = value;
        if (subject->advised || subject->verdict.share < MIN_SHARE)
            continue;
        const char *reason = reason_to_leave(profile, subject);
        subject->verdict.is_unsolved = !reason;
        subject->verdict.why =
            profile_format(profile, "%s%s", reason ?: describe_unsolved(profile, subject),
                           mention_small_advice(profile, subject->verdict.target));
        g_array_append_val(verdicts, subject->verdict);
    }
    g_array_sort(verdicts, compare_verdicts);
    PROFILE_FILL(profile, profile->verdicts, verdicts);
}
