#include "core/change/rivals.h"

#include "core/change/candidates.h"
#include "core/change/column_walk.h"
#include "core/change/price.h"

/* Lower than for advice, as a rival costs only a build and a few runs. */
static const double RIVAL_MIN_SAVING = ADVICE_MIN_SAVING / 2;
/* The good distances form a broad plateau, so wide steps find it. The usual one comes first. */
static const uint64_t PREFETCH_DISTANCES[] = {16, 4, 64};
enum { PITCHES = 2 };

struct rivalry {
    const struct profile *profile;
    const struct change *advised;
    GArray *rivals;
};

static char *title_of(const struct profile *profile, const struct change *change) {
    GString *title = g_string_new(NULL);
    g_string_printf(title, "%s %s", advice_kind_name(change->kind), change->target);
    uint32_t align = 0;
    if (change->kind == ADVICE_REORDER && change->type != NONE && change->structs.count)
        align = proposal_added_align(&change->structs, &profile->types.items[change->type]);
    if (align)
        g_string_append_printf(title, " and align it to %u B", align);
    else if (change->amount && change->kind == ADVICE_PREFETCH)
        g_string_append_printf(title, " %" G_GUINT64_FORMAT " ahead", change->amount);
    else if (change->amount && change->kind != ADVICE_CHUNK)
        g_string_append_printf(title, " to %" G_GUINT64_FORMAT " B", change->amount);
    return g_string_free(title, false);
}

static bool same_change(const struct change *a, const struct change *b) {
    return proposal_equal(&a->structs, &b->structs) &&
           (a->structs.count || (a->kind == b->kind && a->amount == b->amount));
}

/* Takes the proposal, which may be NULL. */
static void add(struct rivalry *rivalry, enum advice_kind kind, uint64_t amount,
                struct proposal *proposal) {
    struct rival rival = {.change = *rivalry->advised, .proposal = proposal};
    rival.change.kind = kind;
    rival.change.amount = amount;
    rival.change.structs = proposal ? *proposal : (struct proposal){0};
    bool wanted = rivalry->rivals->len < RIVALS_MAX;
    ARRAY_EACH(const struct rival, other, rivalry->rivals) {
        wanted = wanted && !same_change(&rival.change, &other->change);
    }
    if (!wanted) {
        proposal_free(proposal);
        return;
    }
    const struct profile *profile = rivalry->profile;
    rival.title = title_of(profile, &rival.change);
    rival.speedup = change_speedup(profile, &rival.change);
    g_array_append_val(rivalry->rivals, rival);
}

/* The same layout, with what starts on a line starting on a pair of lines. */
static struct proposal *on_line_pairs(const struct profile *profile, const struct change *change) {
    const struct type *type = &profile->types.items[change->type];
    uint32_t line_size = profile->run.geometry.line_size;
    g_autofree struct slot *slots = proposal_slots(&change->structs);
    for (size_t i = 0; i < type->members.count; i++)
        slots[i].align = slots[i].align == line_size ? 2 * line_size : slots[i].align;
    return proposal_new(type, slots, 2 * line_size);
}

/* Many processors fetch lines in aligned pairs, so that neighbouring lines still contend. */
static void add_line_pairs(struct rivalry *rivalry) {
    const struct change *advised = rivalry->advised;
    if (advised->amount != rivalry->profile->run.geometry.line_size)
        return;
    struct proposal *wider =
        advised->structs.count ? on_line_pairs(rivalry->profile, advised) : NULL;
    /* Without contention, a larger element only spreads the data. */
    if (wider && advised->kind == ADVICE_ALIGN &&
        proposal_size(wider) > proposal_size(&advised->structs))
        proposal_free(wider);
    else
        add(rivalry, advised->kind, 2 * advised->amount, wider);
}

static void add_layouts(struct rivalry *rivalry) {
    if (rivalry->advised->type == NONE)
        return;
    SCOPED(study) study = study_new(rivalry->profile, rivalry->advised->type);
    for (size_t family = 0; family < CANDIDATE_FAMILIES; family++) {
        struct candidate best = study_best_of(study, family, RIVAL_MIN_SAVING);
        if (best.proposal)
            add(rivalry, best.kind, best.kind == ADVICE_ALIGN ? best.proposal->items[0].align : 0,
                best.proposal);
    }
}

/* An odd number of lines reaches every set. Rows must still hold whole elements. */
static void add_pitches(struct rivalry *rivalry) {
    const struct profile *profile = rivalry->profile;
    const struct change *advised = rivalry->advised;
    const struct loop *loop;
    const struct stream *stream = change_stream(profile, advised, &loop);
    struct column_walk walk;
    if (!stream || !column_walk_find(profile, loop, stream, &walk))
        return;
    uint64_t line_size = profile->run.geometry.line_size, size = MAX(stream->element_size, 1);
    uint64_t lines = (walk.pitch / line_size + 1) | 1;
    for (uint64_t i = 0; i < PITCHES; i++) {
        uint64_t pitch = ((lines + 2 * i) * line_size + size - 1) / size * size;
        if (column_saving_by_pitch(profile, &walk, pitch) >= RIVAL_MIN_SAVING)
            add(rivalry, ADVICE_STRIDE, pitch, NULL);
    }
}

/* Whether one of the change's loops knows its addresses this many iterations ahead. */
static bool can_look_ahead(const struct profile *profile, const struct change *change,
                           uint64_t distance) {
    LIST_EACH(index, change->loops) {
        const struct loop *loop = &profile->loops.items[*index];
        if (loop->prefetches || (loop->trips && loop->trips <= distance))
            continue;
        LIST_EACH(stream, loop->streams) {
            if (stream->order == ORDER_INDIRECT && g_str_equal(stream->target, change->target))
                return true;
        }
    }
    return false;
}

/* Whatever the model expects: it only guesses how many misses the processor overlaps unaided. */
static void add_prefetches(struct rivalry *rivalry) {
    for (size_t i = 0; i < G_N_ELEMENTS(PREFETCH_DISTANCES); i++)
        if (can_look_ahead(rivalry->profile, rivalry->advised, PREFETCH_DISTANCES[i]))
            add(rivalry, ADVICE_PREFETCH, PREFETCH_DISTANCES[i], NULL);
}

/* Changes that add to the advice's gain, as huge pages do, are no rivals: each gets its own turn.
 */
static void add_others(struct rivalry *rivalry) {
    enum advice_kind kind = rivalry->advised->kind;
    enum effect effect = advice_kind_effect(kind);
    if (effect == EFFECT_LAYOUT)
        add_layouts(rivalry);
    if (kind == ADVICE_PAD || kind == ADVICE_ALIGN)
        add_line_pairs(rivalry);
    if (effect == EFFECT_PITCH || effect == EFFECT_ROW_ORDER)
        add_pitches(rivalry);
    if (effect == EFFECT_PREFETCH || effect == EFFECT_SEQUENTIAL || effect == EFFECT_SORT ||
        effect == EFFECT_INLINE)
        add_prefetches(rivalry);
    /* A pool does not put them in order, but it does put them closer. */
    if (effect == EFFECT_SEQUENTIAL && rivalry->advised->type != NONE &&
        change_is_in_small_blocks(rivalry->profile, rivalry->advised))
        add(rivalry, ADVICE_POOL, 0, NULL);
}

/* How much of the program has to change. */
static int effort_of(const struct change *change) {
    switch (change->kind) {
    case ADVICE_PAD:
    case ADVICE_ALIGN:
    case ADVICE_REORDER:
    case ADVICE_STRIDE:
    case ADVICE_PREFETCH:
        return 0;
    default:
        return 1 + (int)change->structs.count;
    }
}

static uint64_t bytes_of(const struct change *change) {
    if (change->structs.count)
        return proposal_size(&change->structs);
    return change->kind == ADVICE_PREFETCH ? 0 : change->amount;
}

/* A larger alignment reaches every allocation of the type. */
static uint32_t align_of(const struct change *change) {
    return change->structs.count ? change->structs.items[0].align : 0;
}

static int compare_costs(const void *left, const void *right) {
    const struct change *a = &((const struct rival *)left)->change;
    const struct change *b = &((const struct rival *)right)->change;
    if (effort_of(a) != effort_of(b))
        return COMPARE(effort_of(a), effort_of(b));
    return COMPARE(bytes_of(a), bytes_of(b)) ?: COMPARE(align_of(a), align_of(b));
}

static void clear_rival(void *item) {
    struct rival *rival = item;
    g_free(rival->title);
    proposal_free(rival->proposal);
}

GArray *rivals_of(const struct profile *profile, const struct advice *advice) {
    GArray *rivals = g_array_new(false, false, sizeof(struct rival));
    g_array_set_clear_func(rivals, clear_rival);
    struct rival own = {advice->change, title_of(profile, &advice->change), advice->speedup, true,
                        NULL};
    g_array_append_val(rivals, own);
    add_others(&(struct rivalry){profile, &advice->change, rivals});
    g_array_sort(rivals, compare_costs); /* which is stable */
    return rivals;
}
