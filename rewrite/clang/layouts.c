#include "rewrite/clang/layouts.h"

#include "core/change/proposal.h"
#include "rewrite/clang/edits/alignment.h"
#include "rewrite/clang/edits/left_out.h"
#include "rewrite/clang/edits/verify.h"
#include "rewrite/clang/split/split.h"

enum { REASONS_SHOWN = 5 };

struct subject_type {
    const struct type *type;
    int32_t *fields; /* by the type's member: the target's */
    struct target *target;
    struct body *body;
    struct pins *pins;
};
DEFINE_SCOPED(subject_type, subject_type_free)

struct subject_type *subject_type_new(const struct program *program, const struct type *type,
                                      const char *path, GError **error) {
    SCOPED(subject_type) subject = g_new0(struct subject_type, 1);
    subject->type = type;
    subject->fields = g_new0(int32_t, type->members.count + 1);
    if (!(subject->target = target_find(program, type, path, subject->fields, error)))
        return NULL;
    if (!subject->target->count || subject->target->count > MEMBERS_MAX ||
        subject->target->record->is_union) {
        (void)fail(error, "%s is not a struct of 1 to %d members", type->name, MEMBERS_MAX);
        return NULL;
    }
    if (!(subject->body = body_read(subject->target, error)))
        return NULL;
    subject->pins = pins_find(subject->target);
    body_pin(subject->body, subject->pins);
    lists_pin(subject->pins);
    return g_steal_pointer(&subject);
}

void subject_type_free(struct subject_type *subject) {
    g_clear_pointer(&subject->pins, pins_free);
    g_clear_pointer(&subject->body, body_free);
    g_clear_pointer(&subject->target, target_free);
    g_free(subject->fields);
    g_free(subject);
}

static void add_reasons(struct patch *patch, const GPtrArray *reasons, bool silent,
                        const char *format) {
    for (guint i = 0; i < MIN(reasons->len, REASONS_SHOWN); i++)
        patch_add_hazard(patch, silent, "%s%s", (const char *)reasons->pdata[i], format);
    if (reasons->len > REASONS_SHOWN)
        patch_add_hazard(patch, silent, "and %u more such places", reasons->len - REASONS_SHOWN);
}

static struct layout_goal goal_of(const struct subject_type *subject, const struct change *change,
                                  const struct arrangement *arrangement) {
    bool is_exact = !arrangement->reasons->len &&
                    arrangement->align == proposal_added_align(&change->structs, subject->type);
    return (struct layout_goal){subject->pins, arrangement, subject->type, subject->fields,
                                is_exact ? change->structs.items : NULL};
}

static const char *try_split(const struct subject_type *subject, struct layout_goal goal,
                             void (*way)(const struct split *), struct patch *patch) {
    const struct program *program = subject->target->program;
    SCOPED(edits) edits = edits_new(program);
    round_allocations(subject->pins, 0, edits);
    way(&(struct split){program, subject->target, subject->pins, subject->body, goal.arrangement,
                        edits});
    edit_left_out(subject->target, goal.arrangement, edits);
    return verify_edits(edits, &goal, patch);
}

static const char *apply_split(const struct subject_type *subject, const struct change *change,
                               struct arrangement *arrangement, struct patch *patch) {
    const struct pins *pins = subject->pins;
    const char *obstacle = pins->hazards->len ? pins->hazards->pdata[0] : pins->cannot_split ?: pins->keeps_size ?: pins->needs_no_padding;
    bool is_hot_empty = arrangement->parts[arrangement->order[0]] != 0;
    if (obstacle || arrangement->part_count < 2 || is_hot_empty)
        return obstacle
                   ?: arrangement->reasons->len ? arrangement->reasons->pdata[0]
                                                : "no member would stay in the struct";
    arrangement->align = 0;
    memset(arrangement->aligns, 0, arrangement->count * sizeof *arrangement->aligns);
    struct layout_goal goal = goal_of(subject, change, arrangement);
    const char *first = try_split(subject, goal, split_into_arrays, patch);
    if (!first)
        return NULL;
    arrangement_merge_parts(arrangement);
    goal.proposed = NULL;
    const char *second = try_split(
        subject, goal, subject->body->source->in_c ? split_behind_pointer : split_into_box, patch);
    if (!second)
        patch_add_hazard(
            patch, false,
            "%s; instead, the other members lie behind one pointer, which takes room in each %s",
            first, subject->target->name);
    return second ? phrase("%s; nor can the other members lie behind a pointer: %s", first, second)
                  : NULL;
}

static bool loses_alignment(const struct subject_type *subject, const struct change *change,
                            const struct arrangement *arrangement) {
    LIST_EACH(placement, change->structs.items[0].placements) {
        int32_t member = subject->fields[placement->member];
        if (change->kind == ADVICE_PAD && member != NONE &&
            placement->added_align > arrangement->aligns[member])
            return true;
    }
    return false;
}

/* An order is worth having without its alignment; padding is not. */
static const char *apply_in_place(const struct subject_type *subject, const struct change *change,
                                  struct arrangement *arrangement, struct patch *patch) {
    const struct target *target = subject->target;
    uint32_t align = arrangement_align(arrangement);
    SCOPED(edits) trial = edits_new(target->program);
    if (align > target->record->align)
        align_allocations(subject->pins, align, trial);
    const char *obstacle =
        trial->refusal
            ?: align && (int64_t)change->structs.items[0].size > target->record->type->size
               ? subject->pins->keeps_size ?: subject->pins->cannot_grow
               : NULL;
    if (obstacle && change->kind != ADVICE_PAD && arrangement_moves(arrangement) &&
        align == arrangement->align) {
        patch_add_hazard(patch, false, "%s; so %s is reordered, but not aligned", obstacle,
                         target->name);
        align = arrangement->align = 0;
    } else if (trial->refusal) {
        patch_add_hazard(patch, true, "%s", trial->refusal);
    }
    struct layout_goal goal = goal_of(subject, change, arrangement);
    SCOPED(edits) edits = edits_new(target->program);
    if (align <= target->record->align)
        round_allocations(subject->pins, goal.proposed ? goal.proposed->size : 0, edits);
    else if (!trial->refusal)
        align_allocations(subject->pins, align, edits);
    body_write(subject->body, arrangement, NULL, edits);
    lists_reorder(target, arrangement, edits);
    edit_left_out(target, arrangement, edits);
    add_reasons(patch, subject->pins->hazards, true, "");
    return verify_edits(edits, &goal, patch);
}

void apply_layout(const struct subject_type *subject, const struct change *change,
                  struct patch *patch) {
    uint32_t align = proposal_added_align(&change->structs, subject->type);
    SCOPED(arrangement)
    arrangement = arrangement_new(subject->pins, &change->structs, subject->fields, align);
    bool is_lost = arrangement->reasons->len &&
                   ((!arrangement_moves(arrangement) &&
                     (change->kind != ADVICE_PAD || !arrangement_align(arrangement))) ||
                    loses_alignment(subject, change, arrangement));
    const char *refusal = NULL;
    if (is_lost && change->structs.count == 1) {
        /* What the pins forbid is made all the same, for those who force it. */
        SCOPED(pins) textual = pins_new(subject->target);
        body_pin(subject->body, textual);
        add_reasons(patch, arrangement->reasons, true, "");
        arrangement_free(arrangement);
        arrangement = arrangement_new(textual, &change->structs, subject->fields, align);
        if (arrangement->reasons->len && !arrangement_moves(arrangement))
            refusal = arrangement->reasons->pdata[0];
    }
    refusal = refusal
                  ?: (change->structs.count > 1 ? apply_split : apply_in_place)(subject, change,
                                                                                arrangement, patch);
    if (refusal) {
        patch->refusal =
            g_strdup(patch_may_corrupt(patch) ? g_array_index(patch->hazards, struct hazard, 0).text
                                              : refusal);
        g_array_set_size(patch->hazards, 0);
        return;
    }
    add_reasons(patch, arrangement->reasons, false, "; so some members stay where they are");
    report_left_out(subject->target, arrangement, patch);
}
