#include "core/change/candidates.h"

#include "core/profile/streams.h"

#include <stdlib.h>

enum {
    /* Members are grouped by which of this many costliest loops use them. */
    GROUPING_USAGES = 6,
    /* More arrays than this are more than a programmer wants to keep in step. */
    SOA_USAGES = 4,
};
/* A harder change must save this many times as much to be preferred. */
static const double SPLIT_OVER_IN_PLACE = 1.3, SOA_OVER_SPLIT = 1.1, SAME_EFFORT = 1.02;

struct ranked_member {
    int32_t member;
    uint32_t part, band, align;
};

static int compare_members(const void *left, const void *right) {
    const struct ranked_member *a = left, *b = right;
    if (a->part != b->part)
        return COMPARE(a->part, b->part);
    if (a->band != b->band)
        return COMPARE(a->band, b->band);
    return a->align != b->align ? COMPARE(b->align, a->align) : COMPARE(a->member, b->member);
}

/* Which of the costliest loops use a member: the costlier a loop, the higher its bit. */
static uint32_t signature(const struct study *study, const struct member *member, size_t usages) {
    uint32_t bits = 0;
    for (size_t i = 0; i < usages; i++)
        bits = bits << 1 | usage_has_member(&g_array_index(study->usages, struct usage, i), member);
    return bits;
}

/* Puts signatures in reflected binary order, busiest first, so that members used by two loops lie
 * between those used by either. The unused come last. */
static uint32_t band_of(uint32_t signature) {
    for (uint32_t shift = 1; shift < GROUPING_USAGES; shift *= 2)
        signature ^= signature >> shift;
    return (1U << GROUPING_USAGES) - signature;
}

enum grouping { GROUP_IN_PLACE, GROUP_HOT_AND_COLD, GROUP_BY_LOOPS };

static bool can_align(const struct study *study) {
    return study->type->language != LANGUAGE_GO;
}

/* Within a band the most aligned members go first, which leaves no holes. */
static struct proposal *sort_members(const struct study *study, enum grouping grouping,
                                     size_t usages, uint32_t align, bool sort_unused) {
    size_t count = study->type->members.count;
    g_autofree struct ranked_member *members = g_new(struct ranked_member, count);
    for (size_t i = 0; i < count; i++) {
        const struct member *member = &study->type->members.items[i];
        uint32_t bits = signature(study, member, usages);
        bool sorted = !member->bit_size && (bits || sort_unused);
        members[i] = (struct ranked_member){i, .align = sorted ? member->align : 0};
        if (grouping == GROUP_IN_PLACE)
            members[i].band = band_of(bits);
        else
            members[i].part = grouping == GROUP_BY_LOOPS ? band_of(bits) : !bits;
    }
    qsort(members, count, sizeof *members, compare_members);
    g_autofree struct slot *slots = g_new(struct slot, count);
    for (size_t i = 0; i < count; i++)
        slots[i] = (struct slot){members[i].member, members[i].part, 0};
    return proposal_new(study->type, slots, can_align(study) ? align : 0);
}

/* The unused members keep their order, for a smaller change, unless that wastes space. */
static struct proposal *arrange(const struct study *study, enum grouping grouping, size_t usages,
                                uint32_t align) {
    struct proposal *gentle = sort_members(study, grouping, usages, align, false);
    struct proposal *tight = sort_members(study, grouping, usages, align, true);
    bool saves = proposal_size(tight) < proposal_size(gentle);
    proposal_free(saves ? gentle : tight);
    return saves ? tight : gentle;
}

/* Takes the proposal, and keeps it if it beats the best so far by the margin. Until there is a
 * best, its saving is the least that will do. */
static void consider(const struct study *study, struct candidate *best, enum advice_kind kind,
                     struct proposal *proposal, double margin) {
    struct candidate candidate = {kind, proposal, study_saving(study, proposal)};
    double factor = !best->proposal ? 1 : kind == best->kind ? SAME_EFFORT : margin;
    bool is_split = kind == ADVICE_SPLIT || kind == ADVICE_SOA;
    /* Where a split saves most of the run already, more arrays are judged by what remains. */
    bool is_better = candidate.saving > best->saving * factor ||
                     (best->kind == ADVICE_SPLIT && kind == ADVICE_SOA &&
                      1 - best->saving > (1 - candidate.saving) * factor);
    if (is_split == (proposal->count > 1) && is_better) {
        proposal = best->proposal;
        *best = candidate;
    }
    proposal_free(proposal);
}

/* The alignment at which no element straddles more lines than it must. */
static uint32_t snug_align(const struct study *study) {
    uint32_t align = 1;
    while (align < study->type->size && align < study->profile->run.geometry.line_size)
        align *= 2;
    return align;
}

/* Members that were put on lines of their own are there for a reason that a profile cannot see. */
static bool has_deliberate_gaps(const struct study *study) {
    LIST_EACH(member, study->type->members) {
        if (member->offset && member->declared_align >= study->profile->run.geometry.line_size)
            return true;
        if (study->type->language == LANGUAGE_GO && member->size && g_str_equal(member->name, "_"))
            return true;
    }
    return false;
}

static size_t grouping_usages(const struct study *study) {
    return MIN(study->usages->len, GROUPING_USAGES);
}

/* A packed struct's order is most likely a file's or a protocol's. */
static bool can_reorder(const struct study *study) {
    return !study->type->packed && !has_deliberate_gaps(study);
}

static void try_align(const struct study *study, struct candidate *best) {
    if (study->type->packed || !can_align(study))
        return;
    g_autofree struct slot *same = proposal_slots(study->present);
    consider(study, best, ADVICE_ALIGN, proposal_new(study->type, same, snug_align(study)),
             SAME_EFFORT);
}

static void try_reorder(const struct study *study, struct candidate *best) {
    if (!can_reorder(study))
        return;
    for (size_t i = 0; i <= grouping_usages(study); i++)
        consider(study, best, ADVICE_REORDER, arrange(study, GROUP_IN_PLACE, i, 0), SAME_EFFORT);
}

static void try_aligned_reorder(const struct study *study, struct candidate *best) {
    if (!can_reorder(study))
        return;
    for (size_t i = 1; i <= grouping_usages(study); i++)
        consider(study, best, ADVICE_REORDER, arrange(study, GROUP_IN_PLACE, i, snug_align(study)),
                 SOA_OVER_SPLIT);
}

/* Parallel arrays need elements of one size that are reached by position, not by pointer. */
static bool can_split(const struct study *study) {
    LIST_EACH(member, study->type->members) {
        if (member->kind == MEMBER_FLEXIBLE || member->kind == MEMBER_VIRTUAL_BASE)
            return false;
    }
    ARRAY_EACH(const struct usage, usage, study->usages) {
        const struct stream *stream = usage->stream;
        if (stream_step(stream) % study->type->size)
            return false;
        /* A search reaches its objects by links, even if they do lie side by side. */
        if (stream->residence == RESIDENCE_SEPARATE || stream->is_lookup)
            return false;
        if (stream->in_array && !stream_follows_pointers(study->profile, stream) &&
            (stream->residence != RESIDENCE_POOL || stream->order == ORDER_STRIDED))
            return true;
    }
    return false;
}

static void try_split(const struct study *study, struct candidate *best) {
    if (!can_split(study))
        return;
    for (size_t i = 1; i <= grouping_usages(study); i++)
        consider(study, best, ADVICE_SPLIT, arrange(study, GROUP_HOT_AND_COLD, i, 0),
                 SPLIT_OVER_IN_PLACE);
}

static void try_soa(const struct study *study, struct candidate *best) {
    if (!can_split(study))
        return;
    for (size_t i = 2; i <= MIN(study->usages->len, SOA_USAGES); i++)
        consider(study, best, ADVICE_SOA, arrange(study, GROUP_BY_LOOPS, i, 0),
                 best->kind == ADVICE_SPLIT ? SOA_OVER_SPLIT : SPLIT_OVER_IN_PLACE);
}

static void (*const FAMILIES[CANDIDATE_FAMILIES])(const struct study *, struct candidate *) = {
    try_align, try_reorder, try_aligned_reorder, try_split, try_soa};

struct candidate study_choose(const struct study *study, double min_saving) {
    struct candidate best = {.kind = ADVICE_KIND_COUNT, .saving = min_saving};
    for (size_t family = 0; family < CANDIDATE_FAMILIES; family++)
        FAMILIES[family](study, &best);
    return best;
}

struct candidate study_best_of(const struct study *study, size_t family, double min_saving) {
    struct candidate best = {.kind = ADVICE_KIND_COUNT, .saving = min_saving};
    FAMILIES[family](study, &best);
    return best;
}
