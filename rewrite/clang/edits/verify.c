#include "rewrite/clang/edits/verify.h"

#include "rewrite/clang/tree/parse.h"

static const struct composite *find_again(const struct program *after,
                                          const struct target *target) {
    const struct composite *old = target->record, *found = NULL;
    POINTERS(const struct composite, record, after->records) {
        if (record->defined.source && record->defined.source->path == old->defined.source->path &&
            record->type->size >= 0 && record->name == old->name &&
            (record->usr == old->usr || (!found && *old->name && !old->arguments->len)))
            found = found && found->usr == old->usr ? found : record;
    }
    return found;
}

static const struct symbol *new_field(const struct layout_goal *goal,
                                      const struct composite *record, int32_t member) {
    uint32_t rank = goal->arrangement->ranks[member];
    return goal->arrangement->parts[member] || rank >= record->fields.count
               ? NULL
               : record->fields.items[rank];
}

static int64_t padding_of(const struct composite *record) {
    int64_t bits = record->type->size * 8;
    LIST_EACH(field, record->fields) {
        bits -= (*field)->width;
    }
    return bits;
}

static const char *broken_pin(const struct layout_goal *goal, const struct composite *record) {
    const struct pins *pins = goal->pins;
    const struct target *target = pins->target;
    for (int32_t i = 0; i < (int32_t)target->count; i++) {
        const struct symbol *now = new_field(goal, record, i),
                            *before = i ? new_field(goal, record, i - 1) : NULL;
        if (now && before && pins->spaced[i] &&
            now->bit - before->bit !=
                target_field(target, i)->bit - target_field(target, i - 1)->bit)
            return pins->spaced[i];
        if (now && !i && pins->leads && now->bit != target_field(target, 0)->bit)
            return pins->leads;
    }
    int64_t growth = record->type->size - target->record->type->size;
    return growth && pins->keeps_size                          ? pins->keeps_size
           : growth > 0 && pins->cannot_grow                   ? pins->cannot_grow
           : padding_of(record) && !padding_of(target->record) ? pins->needs_no_padding
                                                               : NULL;
}

static const char *check_proposal(const struct layout_goal *goal, const struct composite *record) {
    const struct target *target = goal->pins->target;
    const char *place = place_of(target->program, target->definition);
    bool is_exact = goal->proposed && record->fields.count <= goal->proposed->placements.count;
    for (int32_t i = 0; i < (int32_t)target->count; i++) {
        const struct symbol *now = new_field(goal, record, i);
        if (now && goal->arrangement->aligns[i] && now->bit % (8 * goal->arrangement->aligns[i]))
            return phrase(
                "%s: the compiler would ignore the alignment of %s, as it does under #pragma pack",
                place, now->name);
        is_exact &= *target_field(target, i)->name || !target_field(target, i)->is_bitfield;
    }
    for (size_t i = 0; is_exact && i < goal->proposed->placements.count; i++) {
        const struct placement *placement = &goal->proposed->placements.items[i];
        const struct symbol *now = goal->fields[placement->member] == NONE
                                       ? NULL
                                       : new_field(goal, record, goal->fields[placement->member]);
        if (now && ((uint64_t)now->bit != placement->offset * 8 + placement->bit_offset ||
                    (uint64_t)record->type->size != goal->proposed->size))
            return phrase("%s: the compiler would not lay %s out as proposed: it puts %s at byte "
                          "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT,
                          place, target->name, now->name, now->bit / 8, record->type->size);
    }
    return NULL;
}

static const char *check_holders(const struct program *after, const struct composite *record,
                                 const struct target *old) {
    SCOPED(target) target = target_new(after, record, old->name);
    POINTERS(const struct composite, holder,
             record->align > old->record->align ? after->records : NULL) {
        if (!holder->is_std && holder->defined.source && holder->align > 0 &&
            target_lies_in(target, holder->type) && holder->align < record->align &&
            !target_is(target, holder->type))
            return phrase("%s: %s is packed, so the %s in it would not be aligned",
                          place_of_span(after, span_of_spot(holder->defined)), holder->type->name,
                          old->name);
    }
    return NULL;
}

static void promise(const struct layout_goal *goal, const struct composite *record,
                    struct patch *patch) {
    struct promised_layout *layout =
        patch_add_layout(patch, goal->type->short_name,
                         goal->pins->target->definition->span.source->path, record->type->size);
    LIST_EACH(field, record->fields) {
        if (*(*field)->name)
            g_array_append_vals(layout->members,
                                &(struct member_offset){g_strdup((*field)->name), (*field)->bit},
                                1);
    }
}

static const char *check_layout(const struct program *after, const struct layout_goal *goal,
                                struct patch *patch) {
    const struct target *target = goal->pins->target;
    const struct composite *record = find_again(after, target);
    if (!record)
        return phrase("%s: libclang does not show the new layout of %s",
                      place_of(target->program, target->definition), target->name);
    const char *refusal = check_proposal(goal, record) ?: check_holders(after, record, target),
               *broken = broken_pin(goal, record);
    if (refusal)
        return refusal;
    if (broken)
        patch_add_hazard(patch, true, "%s", broken);
    promise(goal, record, patch);
    return NULL;
}

const char *verify_edits(struct edits *edits, const struct layout_goal *goal, struct patch *patch) {
    g_autoptr(GError) error = NULL;
    const char *refusal = !edits_render(edits, patch) ? edits->refusal
                          : !patch->changes->len      ? "the source has this layout already"
                                                      : NULL;
    const struct program *after = refusal ? NULL : program_reread(edits->program, patch, &error);
    refusal = refusal
                  ?: !after ? g_intern_string(error->message)
                 : goal     ? check_layout(after, goal, patch)
                            : NULL;
    if (refusal) {
        g_array_set_size(patch->changes, 0);
        g_ptr_array_set_size(patch->units, 0);
        return refusal;
    }
    POINTERS(const char, note, edits->notes) {
        patch_add_hazard(patch, false, "%s", note);
    }
    return NULL;
}
