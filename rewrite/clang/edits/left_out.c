#include "rewrite/clang/edits/left_out.h"

#include "rewrite/clang/tree/query.h"

enum { PLACES_SHOWN = 5, STATEMENT_TOKENS_MAX = 64 };

struct search {
    const struct program *program;
    GHashTable *names, *members;
    const struct node *definition;
    const struct target *target;
    const struct arrangement *arrangement;
    struct edits *edits; /* NULL while it only reports */
    bool moves, changes_storage;
    bool is_always_wrong;
    GPtrArray *places, *risks;
};

static bool has_word(GHashTable *words, const struct tokens *tokens, int32_t at) {
    g_autofree char *word = token_is_word(tokens, at) ? token_text(tokens, at) : NULL;
    return word && g_hash_table_contains(words, word);
}

/* From the type's name on: whether a list in braces starts with no designator. */
static bool fills_by_position(const struct tokens *tokens, int32_t at) {
    for (int32_t end = at + STATEMENT_TOKENS_MAX; at < end && !token_among(tokens, at, "; * & ( ,");
         at = tokens_skip(tokens, at)) {
        if (!token_is(tokens, at, "{") ||
            (token_is(tokens, at - 1, ")") &&
             !token_among(tokens, token_at(tokens, at - 1)->partner - 1, "= , ( return & {")))
            continue;
        while (token_is(tokens, at + 1, "{"))
            at++;
        return !token_among(tokens, at + 1, ". [ }") &&
               !(token_is(tokens, at + 1, "0") && token_is(tokens, at + 2, "}"));
    }
    return false;
}

static bool has_own_conditions(const struct node *definition) {
    for (int32_t at = first_token(definition); at < last_token(definition); at++)
        if (token_is(definition->span.source->tokens, at, "#"))
            return true;
    return false;
}

/* The comma or brace after a value that has no effect, and is all of one member's; else NONE. */
static int32_t plain_value_end(const struct tokens *tokens, int32_t first,
                               const struct symbol *field) {
    bool is_whole = (field->type->shape != SHAPE_ARRAY && !field->type->record) ||
                    token_is(tokens, first, "{") ||
                    (field->type->shape == SHAPE_ARRAY && field->type->inner->shape == SHAPE_BYTE &&
                     tokens->text[token_at(tokens, first)->start] == '"');
    int32_t end = first;
    while (end < tokens->count && !token_among(tokens, end, ", }"))
        end = tokens_skip(tokens, end);
    for (int32_t at = first; at < end; at++)
        is_whole &= !token_among(tokens, at, "( # ++ -- = <");
    return is_whole && end > first && *field->name ? end : NONE;
}

/* Names the members in "Type name = {a, b}", so that it either means the same or does not compile.
 * False unless its words alone show one value for each member. */
static bool designate(const struct search *search, struct file *source, int32_t name) {
    const struct target *target = search->target;
    const struct tokens *tokens = source->tokens;
    int32_t open = name + 2 + token_is(tokens, name + 2, "="), at = open;
    g_autofree struct span *values = g_new(struct span, target->count);
    if (!token_is_word(tokens, name + 1) || !token_is(tokens, open, "{") || source->in_c89 ||
        !target->record->is_pod || has_own_conditions(target->definition) ||
        !source_is_editable(search->program, source))
        return false;
    for (size_t i = 0; i < target->count; i++) {
        int32_t end = token_is(tokens, at, "}")
                          ? NONE
                          : plain_value_end(tokens, at + 1, target_field(target, (int32_t)i));
        if (end == NONE)
            return false;
        values[i] = span_of_tokens(source, at + 1, end - 1);
        at = end;
    }
    if (at + token_is(tokens, at, ",") != token_at(tokens, open)->partner)
        return false;
    for (size_t rank = 0; search->edits && rank < target->count; rank++) {
        int32_t member = search->arrangement->order[rank];
        edit(search->edits, values[rank], ".%s = %.*s", target_field(target, member)->name,
             (int)(values[member].end - values[member].start), tokens->text + values[member].start);
    }
    return true;
}

static bool is_measured(const struct tokens *tokens, int32_t at) {
    at -= token_among(tokens, at - 1, "struct class");
    return token_is(tokens, at - 2, "sizeof") && token_is(tokens, at - 1, "(");
}

static void add_place(GPtrArray *places, const char *place) {
    if (!g_ptr_array_find(places, place, NULL))
        g_ptr_array_add(places, (void *)place);
}

static void search_span(struct search *search, struct span span) {
    const struct tokens *tokens = span.source->tokens;
    int32_t first = tokens_from(tokens, span.start), end = tokens_from(tokens, span.end),
            found = NONE;
    bool is_dead = token_is(tokens, first + 1, "if") && token_is(tokens, first + 2, "0") &&
                   directive_end(tokens, first) == first + 2;
    for (int32_t at = first; at < end; at++)
        if (span.source->compiled[at])
            return;
    const struct span *body = search->definition ? &search->definition->span : NULL;
    if (body && span.source == body->source && span.start > body->start && span.end < body->end)
        found = first;
    for (int32_t at = first; at < end; at++) {
        bool names_type = has_word(search->names, tokens, at);
        if (!names_type &&
            !(has_word(search->members, tokens, at) && token_among(tokens, at - 1, ". ->")))
            continue;
        found = found == NONE ? at : found;
        if (names_type && !is_dead &&
            (search->is_always_wrong ||
             (search->moves &&
              !token_is(tokens, at + 1, "{") + !token_among(tokens, at - 1, "struct class") &&
              fills_by_position(tokens, at) && !designate(search, span.source, at)) ||
             (search->changes_storage && is_measured(tokens, at))))
            add_place(search->risks,
                      place_of_span(search->program, span_of_tokens(span.source, at, at)));
    }
    if (found != NONE)
        add_place(search->places,
                  place_of_span(search->program, span_of_tokens(span.source, found, found)));
}

static const char *list_places(const GPtrArray *places) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(places->len, PLACES_SHOWN); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)places->pdata[i]);
    if (places->len > PLACES_SHOWN)
        g_string_append_printf(list, " and %u more", places->len - PLACES_SHOWN);
    return g_intern_string(list->str);
}

static void report(struct search search, const char *name, struct patch *patch) {
    g_autoptr(GPtrArray) places = search.places = g_ptr_array_new(),
                         risks = search.risks = g_ptr_array_new();
    POINTERS(const struct file, source, search.program->sources) {
        ARRAY_EACH(const struct span, span, source->skipped) {
            search_span(&search, *span);
        }
    }
    if (patch && risks->len)
        patch_add_hazard(patch, true,
                         "%s: this build leaves out code that %s %s, which would "
                         "go wrong where it is compiled",
                         list_places(risks),
                         search.is_always_wrong ? "calls" : "fills or allocates", name);
    if (patch && places->len)
        patch_add_hazard(patch, false,
                         "%s: this build leaves out code that may use %s, as far as its flags are "
                         "known, so that was not checked",
                         list_places(places), name);
}

static void search_for_target(const struct target *target, const struct arrangement *arrangement,
                              struct edits *edits, struct patch *patch) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) members = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(names, g_strdup(target->record->name));
    POINTERS(const struct node, node, target->program->nodes) {
        if (node->kind == NODE_DECLARATION && target_is(target, node->type) && node->spot.source)
            g_hash_table_add(names, token_text(node->spot.source->tokens, node->spot.index));
    }
    for (size_t i = 0; i < arrangement->count; i++)
        if (arrangement->parts[i])
            g_hash_table_add(members, (void *)target_field(target, (int32_t)i)->name);
    report((struct search){target->program, names, members, target->definition, target, arrangement,
                           edits, arrangement_moves(arrangement),
                           arrangement->part_count > 1 || arrangement_align(arrangement), false,
                           NULL, NULL},
           target->name, patch);
}

void edit_left_out(const struct target *target, const struct arrangement *arrangement,
                   struct edits *edits) {
    search_for_target(target, arrangement, edits, NULL);
}

void report_left_out(const struct target *target, const struct arrangement *arrangement,
                     struct patch *patch) {
    search_for_target(target, arrangement, NULL, patch);
}

void report_left_out_word(const struct program *program, const char *word, bool is_wrong,
                          struct patch *patch) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(names, (void *)word);
    report(
        (struct search){
            .program = program, .names = names, .members = names, .is_always_wrong = is_wrong},
        word, patch);
}
