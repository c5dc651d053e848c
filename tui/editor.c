#include "tui/editor.h"

static const char *const PLACED_BY_LANGUAGE = "The language decides where this member goes.";

/* What the user has asked for so far. */
struct wish {
    uint32_t align; /* of the first struct */
    size_t count;
    struct slot slots[];
};

static const struct type *type_of(const struct editor *editor) {
    return &editor->profile->types.items[editor->type];
}

static struct wish *wish_new(const struct editor *editor, const struct slot *slots,
                             uint32_t align) {
    size_t count = type_of(editor)->members.count;
    struct wish *wish = g_malloc(sizeof *wish + count * sizeof *slots);
    *wish = (struct wish){align, count};
    memcpy(wish->slots, slots, count * sizeof *slots);
    return wish;
}

static struct wish *wish_for(const struct editor *editor, const struct proposal *proposal) {
    g_autofree struct slot *slots = proposal_slots(proposal);
    return wish_new(editor, slots, proposal_added_align(proposal, type_of(editor)));
}

static const struct wish *last_wish(const struct editor *editor) {
    return editor->history->pdata[editor->history->len - 1];
}

/* A copy to change, with its slots in the order in which the proposal shows them. */
static struct wish *next_wish(const struct editor *editor) {
    return wish_for(editor, editor->proposal);
}

static struct slot *slot_of(struct wish *wish, int32_t member) {
    struct slot *slot = wish->slots;
    while (slot->member != member)
        slot++;
    return slot;
}

static const char *lay_out(struct editor *editor) {
    g_clear_pointer(&editor->proposal, proposal_free);
    const struct wish *wish = last_wish(editor);
    editor->proposal = wish ? proposal_new(type_of(editor), wish->slots, wish->align)
                            : proposal_of_type(type_of(editor));
    return NULL;
}

/* Takes the wish. NULL asks for the program's own layout. */
static const char *grant(struct editor *editor, struct wish *wish) {
    g_ptr_array_add(editor->history, wish);
    return lay_out(editor);
}

const char *editor_refusal(const struct type *type) {
    if (type->kind == TYPE_UNION)
        return "A union's members all start at offset 0: there is nothing to move.";
    return type->members.count ? NULL : "This type has no members to move.";
}

struct editor *editor_new(const struct profile *profile, int32_t type) {
    struct editor *editor = g_new(struct editor, 1);
    *editor = (struct editor){profile, type, proposal_of_type(&profile->types.items[type]), NULL,
                              g_ptr_array_new_with_free_func(g_free)};
    grant(editor, NULL);
    return editor;
}

void editor_free(struct editor *editor) {
    proposal_free(editor->original);
    proposal_free(editor->proposal);
    g_ptr_array_unref(editor->history);
    g_free(editor);
}

static bool can_move(const struct editor *editor, int32_t member) {
    return member_can_move(&type_of(editor)->members.items[member]);
}

const char *editor_move(struct editor *editor, int32_t member, int direction) {
    if (!can_move(editor, member))
        return PLACED_BY_LANGUAGE;
    g_autofree struct wish *wish = next_wish(editor);
    struct slot *slot = slot_of(wish, member);
    size_t other = slot - wish->slots + direction;
    if (other >= wish->count || wish->slots[other].part != slot->part)
        return "It is at the end of its struct; c sends it to the other one.";
    if (!can_move(editor, wish->slots[other].member))
        return "It cannot pass a member that the language places.";
    struct slot moved = *slot;
    *slot = wish->slots[other];
    wish->slots[other] = moved;
    return grant(editor, g_steal_pointer(&wish));
}

const char *editor_toggle_cold(struct editor *editor, int32_t member) {
    if (!can_move(editor, member))
        return PLACED_BY_LANGUAGE;
    g_autofree struct wish *wish = next_wish(editor);
    struct slot *slot = slot_of(wish, member);
    if (!slot->part && editor->proposal->items[0].placements.count == 1)
        return "The hot struct needs at least one member.";
    struct slot moved = *slot, *last = &wish->slots[wish->count - 1];
    moved.part = slot->part ? 0 : MAX(editor->proposal->count - 1, 1);
    memmove(slot, slot + 1, (last - slot) * sizeof *slot);
    *last = moved;
    return grant(editor, g_steal_pointer(&wish));
}

const char *editor_pad(struct editor *editor, int32_t member) {
    if (!can_move(editor, member))
        return PLACED_BY_LANGUAGE;
    if (type_of(editor)->members.items[member].bit_size)
        return "A bitfield cannot be aligned.";
    struct wish *wish = next_wish(editor);
    struct slot *slot = slot_of(wish, member);
    uint32_t line_size = editor->profile->run.geometry.line_size;
    slot->align = slot->align < line_size    ? line_size
                  : slot->align == line_size ? 2 * line_size
                                             : 0;
    return grant(editor, wish);
}

const char *editor_take_advice(struct editor *editor) {
    LIST_EACH(advice, editor->profile->advice) {
        if (advice->change.type == editor->type && advice->change.structs.count)
            return grant(editor, wish_for(editor, &advice->change.structs));
    }
    return "No other layout is advised for this type.";
}

const char *editor_undo(struct editor *editor) {
    if (editor->history->len == 1)
        return "There is nothing to undo.";
    g_ptr_array_set_size(editor->history, editor->history->len - 1);
    return lay_out(editor);
}

const char *editor_reset(struct editor *editor) {
    return last_wish(editor) ? grant(editor, NULL) : "This is the program's layout.";
}

bool editor_has_changes(const struct editor *editor) {
    return !proposal_equal(editor->original, editor->proposal);
}

struct change editor_change(const struct editor *editor) {
    const struct profile *profile = editor->profile;
    struct change change = change_new(editor->proposal->count > 1 ? ADVICE_SPLIT : ADVICE_REORDER,
                                      profile->types.items[editor->type].name);
    change.type = editor->type;
    change.structs = *editor->proposal;
    for (size_t i = 0; i < profile->sharing.count && change.sharing == NONE; i++) {
        if (proposal_fixes(editor->proposal, profile, editor->type, &profile->sharing.items[i])) {
            change.kind = ADVICE_PAD;
            change.sharing = (int32_t)i;
        }
    }
    return change;
}
