#include "rewrite/clang/edits/arrangement.h"

/* Members that are glued move as one group, which goes by its first member. */
struct solver {
    const struct pins *pins;
    struct arrangement *made;
    int32_t *group;
    bool *placed;
    size_t count;
};

static void note(struct arrangement *made, const char *reason) {
    if (reason && !g_ptr_array_find(made->reasons, reason, NULL))
        g_ptr_array_add(made->reasons, (void *)reason);
}

static const char *must_precede(const struct pins *pins, int32_t a, int32_t b) {
    return a == 0 && b > 0 && pins->leads ? pins->leads : pins_order_of(pins, a, b);
}

static bool lower_part(struct arrangement *made, int32_t member, uint32_t part,
                       const char *reason) {
    if (!reason || made->parts[member] <= part)
        return false;
    made->parts[member] = part;
    note(made, reason);
    return true;
}

/* The structs are made one after the other, so a member that must come first cannot be in a later.
 */
static void settle_parts(const struct pins *pins, struct arrangement *made) {
    for (bool changed = true; changed;) {
        changed = false;
        for (int32_t i = (int32_t)made->count - 1; i >= 0; i--) {
            changed |= lower_part(made, i, 0, pins->stays[i]);
            if (i)
                changed |= lower_part(made, i, made->parts[i - 1], pins->glued[i]) +
                           lower_part(made, i - 1, made->parts[i], pins->glued[i]);
            for (int32_t earlier = 0; earlier < i; earlier++)
                changed |=
                    lower_part(made, earlier, made->parts[i], must_precede(pins, earlier, i));
        }
    }
}

static void place_group(struct solver *solver, int32_t first) {
    if (solver->placed[first])
        return;
    solver->placed[first] = true;
    size_t end = first + 1;
    while (end < solver->made->count && solver->group[end] == first)
        end++;
    for (int32_t earlier = 0; earlier < first; earlier++) {
        for (size_t own = first; own < end && !solver->placed[solver->group[earlier]]; own++) {
            const char *reason = must_precede(solver->pins, earlier, (int32_t)own);
            note(solver->made, reason);
            if (reason)
                place_group(solver, solver->group[earlier]);
        }
    }
    for (size_t own = first; own < end; own++)
        solver->made->order[solver->count++] = (int32_t)own;
}

static void solve(const struct pins *pins, struct arrangement *made) {
    g_autofree int32_t *group = g_new0(int32_t, made->count),
                       *asked = g_memdup2(made->order, made->count * sizeof *asked);
    g_autofree bool *placed = g_new0(bool, made->count);
    struct solver solver = {pins, made, group, placed, 0};
    for (size_t i = 1; i < made->count; i++) {
        group[i] = pins->glued[i] ? group[i - 1] : (int32_t)i;
        if (pins->glued[i] && (made->ranks[i] != made->ranks[i - 1] + 1 || made->aligns[i]))
            note(made, pins->glued[i]);
        made->aligns[i] = pins->glued[i] ? 0 : made->aligns[i];
    }
    for (uint32_t part = 0; part < made->part_count; part++)
        for (size_t i = 0; i < made->count; i++)
            if (made->parts[asked[i]] == part)
                place_group(&solver, group[asked[i]]);
    uint32_t part = 0;
    for (size_t i = 0, last = 0; i < made->count; i++) {
        int32_t member = made->order[i];
        if (i && made->parts[member] != last)
            made->names[++part] = made->names[made->parts[member]];
        last = made->parts[member];
        made->parts[member] = part;
        made->ranks[member] = i;
    }
    made->part_count = part + 1;
}

struct arrangement *arrangement_new(const struct pins *pins, const struct proposal *proposal,
                                    const int32_t *fields, uint32_t align) {
    size_t count = pins->target->count, placed = 0;
    struct arrangement *made = g_new(struct arrangement, 1);
    *made = (struct arrangement){count,
                                 g_new0(int32_t, count),
                                 g_new0(uint32_t, count),
                                 g_new0(uint32_t, count),
                                 g_new0(uint32_t, count),
                                 align,
                                 proposal->count,
                                 g_new0(const char *, proposal->count),
                                 g_ptr_array_new()};
    g_autofree bool *asked = g_new0(bool, count);
    LIST_EACH(part, *proposal) {
        made->names[part - proposal->items] = g_intern_string(part->name);
        LIST_EACH(placement, part->placements) {
            int32_t member = fields[placement->member];
            if (member == NONE || asked[member])
                continue;
            asked[member] = true;
            made->order[placed++] = member;
            made->parts[member] = part - proposal->items;
            made->aligns[member] = placement->added_align;
        }
    }
    /* The debug information has no unnamed bitfields; each is glued to a neighbour. */
    for (size_t i = 0; i < count; i++)
        if (!asked[i])
            made->order[placed++] = (int32_t)i;
    for (size_t i = 0; i < count; i++)
        made->ranks[made->order[i]] = i;
    settle_parts(pins, made);
    solve(pins, made);
    return made;
}

void arrangement_merge_parts(struct arrangement *arrangement) {
    for (size_t i = 0; i < arrangement->count; i++)
        arrangement->parts[i] = MIN(arrangement->parts[i], 1);
    arrangement->names[1] = arrangement->names[arrangement->part_count - 1];
    arrangement->part_count = 2;
}

void arrangement_free(struct arrangement *arrangement) {
    g_free(arrangement->order);
    g_free(arrangement->ranks);
    g_free(arrangement->parts);
    g_free(arrangement->aligns);
    g_free(arrangement->names);
    g_ptr_array_unref(arrangement->reasons);
    g_free(arrangement);
}

bool arrangement_moves(const struct arrangement *arrangement) {
    for (size_t i = 0; i < arrangement->count; i++)
        if (arrangement->order[i] != (int32_t)i)
            return true;
    return arrangement->part_count > 1;
}

uint32_t arrangement_align(const struct arrangement *arrangement) {
    uint32_t align = arrangement->align;
    for (size_t i = 0; i < arrangement->count; i++)
        align = MAX(align, arrangement->aligns[i]);
    return align;
}
