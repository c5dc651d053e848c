/* What the lists that cannot be edited demand. */
#include "rewrite/clang/edits/listing.h"
#include "rewrite/clang/edits/lists.h"

/* Values that are written where a macro is used belong to that use alone. */
static const char *place_key(const struct node *node) {
    bool is_own = !node->spot.source ||
                  token_is(node->spot.source->tokens, node->spot.index + 1, "__VA_ARGS__");
    struct span span = is_own && node->first ? node->first->span : span_of_spot(node->spot);
    return phrase("%p %u %s", (void *)span.source, span.start,
                  node->is_implicit ? node->type->name : "");
}

/* What it fills, so that the uses of one macro or template can be compared. */
static const char *signature(const struct target *target, const struct node *node) {
    const struct ctype *type = pointee_of(node->type) ?: node->type;
    if (node->kind == NODE_BINDINGS || !target_is(target, type))
        return target_is(target, type) ? "bindings" : "other";
    g_autoptr(GArray) elements = list_elements(node);
    g_autoptr(GString) text = g_string_new(NULL);
    ARRAY_EACH(const struct element, element, elements) {
        g_string_append_printf(text, "%d%s ", target_member(target, element->field),
                               element->is_designated ? "." : "");
    }
    return g_intern_string(text->str);
}

/* The places whose text serves several types, or fills different members. */
static GHashTable *find_shared_places(const struct target *target) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GHashTable *shared = g_hash_table_new(NULL, NULL);
    POINTERS(const struct node, node, target->program->nodes) {
        if ((node->kind != NODE_LIST && node->kind != NODE_BINDINGS) ||
            node->type->shape == SHAPE_VOID ||
            (pointee_of(node->type) ?: node->type)->shape == SHAPE_DEPENDENT)
            continue;
        const char *key = place_key(node), *known = g_hash_table_lookup(seen, key),
                   *own = signature(target, node);
        if (known && !g_str_equal(known, own))
            g_hash_table_add(shared, (void *)key);
        g_hash_table_insert(seen, (void *)key, (void *)own);
    }
    return shared;
}

static bool default_needs_object(const struct target *target, int32_t member) {
    const struct node *declaration = target_declaration(target, member);
    const struct node *value =
        declaration->kind == NODE_FIELD ? default_initialiser(declaration) : NULL;
    DESCENDANTS(node, value) {
        if (node->kind == NODE_THIS)
            return true;
    }
    return false;
}

static void pin_list(struct pins *pins, const struct node *list, bool is_shared) {
    const struct target *target = pins->target;
    SCOPED(listing) listing = is_shared ? NULL : listing_of(target, list);
    g_autoptr(GArray) elements = list_elements(list);
    const char *reason =
        reason_at(target->program, list, "this list fills %s by position, and %s", target->name,
                  is_shared ? "its text serves other lists too"
                  : source_is_editable(target->program, list->span.source)
                      ? "a macro or an #if hides its elements"
                      : "is not the project's");
    int32_t previous = NONE;
    bool is_positional = false;
    ARRAY_EACH(const struct element, element, elements) {
        int32_t member =
            element->is_lost || (element->field && target_member(target, element->field) == NONE)
                ? (int32_t)target->count - 1
                : target_member(target, element->field);
        is_positional |= !element->is_designated;
        if (member == NONE)
            continue;
        if (!listing && !element->is_designated)
            pins_keep_prefix(pins, member, reason);
        if (!listing && previous != NONE && list->span.source && list->span.source->in_cxx)
            pins_order(pins, previous, member, reason);
        pins->stays[member] = pins->stays[member] ?: listing ? NULL : reason;
        previous = member;
    }
    for (guint i = 0; listing && i < listing->entries->len; i++) {
        const struct entry *entry = &g_array_index(listing->entries, struct entry, i);
        for (int32_t next = entry->member + 1; next < entry->member + entry->count; next++)
            pins_join(pins, next,
                      reason_at(target->program, list,
                                "one macro gives %s its value, and the member before it",
                                target_member_name(target, next)));
    }
    /* Its default cannot be written into the list, so it must not come before what is there. */
    for (int32_t left_out = previous + 1; is_positional && (size_t)left_out < target->count;
         left_out++)
        for (int32_t given = 0; given <= previous && default_needs_object(target, left_out);
             given++)
            pins_order(pins, given, left_out,
                       reason_at(target->program, list, "this list leaves %s to its default",
                                 target_member_name(target, left_out)));
}

static void pin_holder_list(struct pins *pins, const struct node *list) {
    const struct target *target = pins->target;
    g_autoptr(GArray) elements = list_elements(list);
    bool is_hidden = false;
    ARRAY_EACH(const struct element, element, elements) {
        is_hidden |= element->is_lost;
        for (const struct node *step = element->is_designated ? element->node->first : NULL; step;
             step = step->next) {
            int32_t member =
                step->kind == NODE_DESIGNATOR ? target_member(target, step->symbol) : NONE;
            if (member != NONE && !pins->stays[member])
                pins->stays[member] =
                    reason_at(target->program, step, "this list reaches into %s", target->name);
        }
    }
    if (is_hidden)
        pins_keep_prefix(pins, (int32_t)target->count - 1,
                         reason_at(target->program, list,
                                   "this list goes on by position from a member of %s",
                                   target->name));
}

static void pin_bindings(struct pins *pins, const struct node *node, bool is_shared) {
    const struct target *target = pins->target;
    const struct tokens *tokens = node->spot.source ? node->spot.source->tokens : NULL;
    const char *reason =
        reason_at(target->program, node, "this binding takes %s apart by position", target->name);
    if (is_shared || !source_is_editable(target->program, node->spot.source) ||
        token_at(tokens, node->spot.index)->partner !=
            node->spot.index + 2 * (int32_t)target->count)
        for (int32_t i = 0; i < (int32_t)target->count; i++) {
            pins_fence(pins, i, reason);
            pins->cannot_split = pins->cannot_split ?: reason;
        }
}

static void pin_constructor(struct pins *pins, const struct node *constructor) {
    const struct target *target = pins->target;
    g_autoptr(GArray) elements = constructor_elements(constructor);
    const struct element *previous = NULL;
    ARRAY_EACH(const struct element, element, elements) {
        struct span own = constructor_entry(element),
                    before = previous ? constructor_entry(previous) : own;
        bool is_plain = own.source && own.source == before.source &&
                        (!previous || tokens_from(own.source->tokens, before.end) + 1 ==
                                          tokens_from(own.source->tokens, own.start));
        int32_t member = target_member(target, element->field);
        const char *reason = reason_at(target->program, element->node,
                                       "a macro or an #if is in this constructor's list");
        for (guint i = 0; !is_plain && member != NONE && i < elements->len; i++) {
            int32_t other = target_member(target, g_array_index(elements, struct element, i).field);
            for (guint k = 0; other != NONE && k < elements->len; k++)
                pins_order(
                    pins, other,
                    MAX(target_member(target, g_array_index(elements, struct element, k).field), 0),
                    reason);
            pins->stays[MAX(other, 0)] = reason;
        }
        previous = element;
    }
}

/* A macro or a template that reaches the like-named member of another type cannot go another way.
 */
static void pin_shared_accesses(struct pins *pins) {
    const struct target *target = pins->target;
    g_autoptr(GHashTable) others = g_hash_table_new(NULL, NULL);
    POINTERS(const struct symbol, field, target->program->symbols) {
        for (const struct node *use =
                 field->owner && target_member(target, field) == NONE ? field->uses : NULL;
             use; use = use->next_of_symbol)
            if (use->kind == NODE_MEMBER && use->spot.source)
                g_hash_table_add(others,
                                 (void *)token_at(use->spot.source->tokens, use->spot.index));
    }
    POINTERS(const struct node, node, target->program->nodes) {
        int32_t member = node->kind == NODE_MEMBER ? target_member(target, node->symbol) : NONE;
        if (member != NONE && !pins->stays[member] &&
            (!source_is_editable(target->program, node->spot.source) ||
             g_hash_table_contains(others, token_at(node->spot.source->tokens, node->spot.index))))
            pins->stays[member] = reason_at(
                target->program, node,
                "the text that reaches %s here serves other types too, or is not the project's",
                node->symbol->name);
    }
}

void lists_pin(struct pins *pins) {
    const struct target *target = pins->target;
    g_autoptr(GHashTable) shared = find_shared_places(target);
    pin_shared_accesses(pins);
    POINTERS(const struct node, node, target->program->nodes) {
        if (node->kind == NODE_LIST && list_is_all_zero(node))
            continue;
        if (is_target_list(target, node))
            pin_list(pins, node, g_hash_table_contains(shared, place_key(node)));
        else if (node->kind == NODE_LIST && target_lies_in(target, node->type))
            pin_holder_list(pins, node);
        else if (is_target_binding(target, node))
            pin_bindings(pins, node, g_hash_table_contains(shared, place_key(node)));
        else if (node->kind == NODE_FUNCTION)
            pin_constructor(pins, node);
    }
}
