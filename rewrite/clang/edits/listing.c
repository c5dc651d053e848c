#include "rewrite/clang/edits/listing.h"

#include "rewrite/clang/edits/edits.h"

bool list_is_all_zero(const struct node *list) {
    if (!list->first || list->first != list->last || !list->span.source ||
        list->span.source->in_cxx)
        return !list->first;
    return list->first->kind == NODE_LIST
               ? list->first->is_implicit && list_is_all_zero(list->first)
               : is_zero(list->first);
}

/* Whether the braces hold just a macro's further arguments, which it uses nowhere else. */
static bool takes_arguments(struct spot brace) {
    const struct tokens *tokens = brace.source->tokens;
    int32_t start = brace.index, uses = 0;
    if (!token_is(tokens, brace.index + 1, "__VA_ARGS__") ||
        !token_is(tokens, brace.index + 2, "}"))
        return false;
    while (start > 0 && directive_end(tokens, start) == NONE)
        start--;
    for (int32_t at = start, last = directive_end(tokens, start); at <= last; at++)
        uses += token_is(tokens, at, "__VA_ARGS__");
    return uses == 1;
}

static bool find_bounds(struct listing *listing, const struct node *list) {
    const struct node *braced = list;
    while (braced->is_implicit || braced->kind == NODE_DESIGNATED)
        braced = braced->parent;
    if (!braced->spot.source || !token_is(braced->spot.source->tokens, braced->spot.index, "{"))
        return false;
    listing->has_braces = !list->is_implicit && !takes_arguments(list->spot);
    if (listing->has_braces) {
        listing->source = list->spot.source;
        listing->open = list->spot.index;
        listing->close = token_at(listing->source->tokens, listing->open)->partner;
        return true;
    }
    if (!list->first || !list->first->span.source ||
        list->first->span.source != list->last->span.source ||
        (braced->starts_in_macro && !takes_arguments(braced->spot)))
        return false;
    listing->source = list->first->span.source;
    listing->open = first_token(list->first) - 1;
    listing->close = last_token(list->last) + 1;
    return token_among(listing->source->tokens, listing->open, "{ ( , =") &&
           token_among(listing->source->tokens, listing->close, "} ) ,");
}

/* The comma after the value that starts here. In a macro's body only the commas tell. */
static int32_t value_end(const struct listing *listing, int32_t at, const struct node *child) {
    const struct tokens *tokens = listing->source->tokens;
    int32_t least = child ? last_token(child) : at;
    while (at < listing->close && !(at > least && token_is(tokens, at, ",")))
        at = tokens_skip(tokens, at);
    return at;
}

static bool read_entries(struct listing *listing, const struct target *target,
                         const struct node *list) {
    const struct tokens *tokens = listing->source->tokens;
    bool is_in_macro = listing->has_braces && list->starts_in_macro;
    g_autoptr(GArray) elements = list_elements(list);
    int32_t at = listing->open + 1;
    ARRAY_EACH(const struct element, element, elements) {
        struct entry entry = {*element, target_member(target, element->field), 1, at, 0};
        struct entry *previous =
            listing->entries->len
                ? &g_array_index(listing->entries, struct entry, listing->entries->len - 1)
                : NULL;
        if (element->is_lost || (element->field && entry.member == NONE) ||
            (is_in_macro ? element->value->is_implicit && element->value->kind == NODE_LIST
                         : element->node->span.source != listing->source))
            return false;
        if (!is_in_macro && previous && last_token(element->node) <= previous->last) {
            previous->count++;
            if (element->is_designated || previous->element.is_designated ||
                previous->member == NONE)
                return false;
            continue;
        }
        at = value_end(listing, at, is_in_macro ? NULL : element->node) + 1;
        entry.last = at - 2;
        if (entry.first >= listing->close || at > listing->close + 1 ||
            (element->is_designated && !token_is(tokens, entry.first, ".")) ||
            (!is_in_macro && first_token(element->node) < entry.first))
            return false;
        g_array_append_val(listing->entries, entry);
    }
    return at >= listing->close;
}

struct listing *listing_of(const struct target *target, const struct node *list) {
    SCOPED(listing) listing = g_new0(struct listing, 1);
    listing->entries = g_array_new(false, false, sizeof(struct entry));
    if (!find_bounds(listing, list) || !source_is_editable(target->program, listing->source))
        return NULL;
    for (int32_t at = listing->open + 1; at < listing->close; at++)
        if (directive_end(listing->source->tokens, at) != NONE ||
            token_is(listing->source->tokens, at, "__VA_ARGS__"))
            return NULL;
    return read_entries(listing, target, list) ? g_steal_pointer(&listing) : NULL;
}

void listing_free(struct listing *listing) {
    g_array_unref(listing->entries);
    g_free(listing);
}
