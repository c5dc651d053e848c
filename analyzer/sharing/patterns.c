#include "analyzer/sharing/patterns.h"

enum {
    /* On fewer lines, every element is seen often enough to tell whose it is. */
    TABLE_LINES = 4,
    TABLE_ELEMENTS = 3,
    CALM = SHARING_TRUE + 1,
};

static void pattern_clear(void *pattern) {
    g_ptr_array_unref(((struct pattern *)pattern)->suspects);
}

/* An actor goes by its field, or by its instruction where it has none. */
static int32_t *pattern_slot(struct patterns *patterns, const struct suspect *suspect,
                             const struct actor *actor, unsigned kind, enum neighbours neighbours) {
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
                                    : suspect->number;
    uint32_t number = numbering_get(&patterns->names, by << 16 | neighbours << 8 | kind, name);
    int32_t none = NONE;
    if (number == patterns->of_name->len)
        g_array_append_val(patterns->of_name, none);
    return &g_array_index(patterns->of_name, int32_t, number);
}

static void signs_add(struct signs *sum, const struct signs *more) {
    sum->meetings += more->meetings;
    sum->same_meetings += more->same_meetings;
    sum->expected_meetings += more->expected_meetings;
    sum->busy_bursts += more->busy_bursts;
    sum->quiet_bursts += more->quiet_bursts;
    sum->empty_bursts += more->empty_bursts;
    sum->avoidable_bursts += more->avoidable_bursts;
    sum->transfers += more->transfers;
}

double suspect_cost(const struct suspect *suspect, enum sharing_kind kind) {
    double share = 0;
    LIST_EACH(actor, suspect->actors) {
        share += actor->cost[kind];
    }
    return share;
}

/* False if the line has nothing of the pattern's kind. */
static bool patterns_add(struct patterns *patterns, const struct suspect *suspect,
                         struct pattern fresh) {
    unsigned kind = fresh.is_calm ? CALM : fresh.kind;
    const struct actor *lead = NULL;
    double share = fresh.is_calm ? 0 : suspect_cost(suspect, fresh.kind);
    uint64_t hitm = 0;
    LIST_EACH(actor, suspect->actors) {
        hitm += actor->cost[fresh.kind] > 0 ? actor->hitm : 0;
        if (pattern_has(&fresh, actor) && (!lead || actor->share > lead->share))
            lead = actor;
    }
    if (!lead)
        return false;

    int32_t index = *pattern_slot(patterns, suspect, lead, kind, fresh.neighbours);
    if (index == NONE) {
        fresh.suspects = g_ptr_array_new();
        index = patterns->all->len;
        g_array_append_val(patterns->all, fresh);
    }
    LIST_EACH(actor, suspect->actors) {
        int32_t *slot = pattern_has(&fresh, actor)
                            ? pattern_slot(patterns, suspect, actor, kind, fresh.neighbours)
                            : NULL;
        if (slot && *slot == NONE)
            *slot = index;
    }

    struct pattern *pattern = &g_array_index(patterns->all, struct pattern, index);
    const struct suspect *last =
        pattern->suspects->len ? pattern->suspects->pdata[pattern->suspects->len - 1] : NULL;
    signs_add(&pattern->signs, &suspect->signs);
    pattern->signs.hitm += hitm;
    pattern->share += share;
    pattern->lines += !last || last->number != suspect->number;
    g_ptr_array_add(pattern->suspects, (void *)suspect);
    if (!pattern->costliest || share > pattern->costliest_share) {
        pattern->costliest = suspect;
        pattern->lead = lead;
        pattern->costliest_share = share;
    }
    return true;
}

struct patterns patterns_find(struct suspects suspects, const struct profile *profile) {
    struct patterns patterns = {g_array_new(false, false, sizeof(struct pattern)),
                                .of_name = g_array_new(false, false, sizeof(int32_t))};
    g_array_set_clear_func(patterns.all, pattern_clear);
    LIST_EACH(suspect, suspects.all) {
        line_judge(suspect, profile);
        line_find_collisions(suspect, profile);
        bool is_shared = patterns_add(
            &patterns, suspect,
            (struct pattern){SHARING_FALSE, .neighbours = line_neighbours(suspect, profile)});
        is_shared |= patterns_add(&patterns, suspect, (struct pattern){.kind = SHARING_TRUE});
        if (!is_shared && (suspect->touches || suspect->signs.empty_bursts))
            patterns_add(&patterns, suspect, (struct pattern){.is_calm = true});
    }
    return patterns;
}

void patterns_clear(struct patterns *patterns) {
    g_array_unref(patterns->all);
    g_array_unref(patterns->of_name);
    numbering_clear(&patterns->names);
}

/* Whether it covers many lines, or its lead's instruction reaches several elements of one. */
static bool is_table(const struct pattern *pattern) {
    const struct actor *lead = pattern->lead;
    unsigned elements = 0;
    LIST_EACH(actor, pattern->costliest->actors) {
        elements += actor->tid == lead->tid && actor->attribution == lead->attribution &&
                    actor->access == lead->access;
    }
    return pattern->lines >= TABLE_LINES || elements >= TABLE_ELEMENTS;
}

/* Over the many lines of an array, samples are too few to judge each: some elements of a table that
 * all update are seen from one thread only, and a worker may seem to meet its successor. So a
 * pattern that is outweighed by one of the other kind, on the same fields, is put down to chance.
 */
bool pattern_is_outweighed(struct patterns *patterns, const struct pattern *pattern) {
    bool falsely = pattern->kind == SHARING_FALSE;
    bool outweighed = false;
    if (falsely && pattern->costliest->ownership == OWNED_BY_NONE)
        return false;
    LIST_EACH(actor, pattern->costliest->actors) {
        /* What is only read has no twin: it comes along with the contended elements. */
        if (!actor->accessor_to[pattern->kind] || (falsely && !(actor->access & ACCESS_WRITE)))
            continue;
        outweighed = true;
        int32_t index = falsely ? *pattern_slot(patterns, pattern->costliest, actor, SHARING_TRUE,
                                                NEIGHBOURS_UNKNOWN)
                                : *pattern_slot(patterns, pattern->costliest, actor, SHARING_FALSE,
                                                NEIGHBOURS_ELEMENTS);
        if (index == NONE)
            return false;
        const struct pattern *twin = &g_array_index(patterns->all, struct pattern, index);
        if (twin->share <= pattern->share || twin->lines < pattern->lines || !is_table(twin))
            return false;
    }
    return outweighed;
}
