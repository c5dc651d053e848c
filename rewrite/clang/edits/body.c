#include "rewrite/clang/edits/body.h"

static bool is_label_at(const struct tokens *tokens, int32_t at) {
    return token_among(tokens, at, "public protected private") &&
           (token_is(tokens, at + 1, ":") ||
            (token_is_word(tokens, at + 1) && token_is(tokens, at + 2, ":")));
}

/* The last token of the #endif for the #if here. `*is_open` if its last declaration goes on. */
static int32_t conditional_end(const struct body *body, int32_t at, bool *is_open) {
    const struct tokens *tokens = body->source->tokens;
    for (int depth = 0; at < body->close; at++) {
        int32_t last = directive_end(tokens, at);
        if (last == NONE) {
            *is_open = !token_among(tokens, at, "; } :");
            continue;
        }
        depth += token_among(tokens, at + 1, "if ifdef ifndef") - token_is(tokens, at + 1, "endif");
        if (depth <= 0)
            return last;
        at = last;
    }
    return body->close - 1;
}

/* Takes the declarations that start before the token, and returns the last token of any. */
static int32_t take_declarations(const struct node **next, int32_t token, int32_t last,
                                 bool *is_function) {
    for (; *next && (!(*next)->span.source || first_token(*next) < token); *next = (*next)->next) {
        if (!(*next)->span.source)
            continue;
        last = MAX(last, last_token(*next));
        *is_function = (*next)->kind == NODE_FUNCTION;
    }
    return last;
}

/* A statement ends in a semicolon or a method's body. A macro may bring its own semicolon. */
static void read_statement(const struct body *body, struct statement *statement,
                           const struct node **next) {
    const struct tokens *tokens = body->source->tokens;
    int32_t at = statement->first, declared = NONE;
    bool is_function = false, is_open = false;
    while (at < body->close) {
        bool is_directive = directive_end(tokens, at) != NONE;
        int32_t after =
            is_directive ? conditional_end(body, at, &is_open) + 1 : tokens_skip(tokens, at);
        statement->has_directive |= is_directive;
        declared = take_declarations(next, after, declared, &is_function);
        bool ends = is_directive ? at == statement->first && !is_open : token_is(tokens, at, ";");
        bool is_complete = declared != NONE && declared < after &&
                           !token_among(tokens, after, "; ,") &&
                           (is_function ? token_among(tokens, after - 1, "} )") &&
                                              (token_is(tokens, after - 1, "}") ||
                                               starts_line(tokens, token_at(tokens, after)->start))
                                        : starts_line(tokens, token_at(tokens, after)->start) &&
                                              *next && (*next)->span.source &&
                                              first_token(*next) < tokens_skip(tokens, after + 1));
        at = after;
        if (ends || is_complete || is_label_at(tokens, at))
            break;
    }
    statement->last = MIN(at, body->close) - 1;
}

/* The flags of a member are often defined right below it. */
static bool defines_for(const struct body *body, const struct statement *previous,
                        const struct statement *statement) {
    const struct tokens *tokens = body->source->tokens;
    return previous && previous->count && token_is(tokens, statement->first, "#") &&
           token_is(tokens, statement->first + 1, "define") &&
           token_at(tokens, statement->first)->line == token_at(tokens, previous->last)->line + 1;
}

static int32_t count_members(const struct body *body, int32_t member, int32_t last) {
    int32_t count = 0;
    for (const struct node *node; (size_t)member + count < body->target->count; count++)
        if (!(node = target_declaration(body->target, member + count)) ||
            node->span.source != body->source || first_token(node) > last ||
            first_token(node) < body->open)
            break;
    return count;
}

static int32_t read_statements(struct body *body) {
    const struct tokens *tokens = body->source->tokens;
    const struct node *next = body->target->definition->first;
    enum visibility visibility = body->visibility;
    int32_t member = 0;
    bool unused;
    take_declarations(&next, body->open, NONE, &unused);
    struct statement *previous = NULL;
    for (int32_t at = body->open + 1; at < body->close; at = previous->last + 1) {
        struct statement statement = {
            .first = at, .member = member, .is_label = is_label_at(tokens, at)};
        if (statement.is_label) {
            statement.last = at + (token_is(tokens, at + 1, ":") ? 1 : 2);
            take_declarations(&next, statement.last + 1, NONE, &unused);
        } else {
            read_statement(body, &statement, &next);
        }
        for (int32_t word = at;
             (statement.is_label || statement.has_directive) && word <= statement.last;
             word = tokens_skip(tokens, word))
            if (is_label_at(tokens, word))
                visibility = token_is(tokens, word, "public")    ? VISIBILITY_PUBLIC
                             : token_is(tokens, word, "private") ? VISIBILITY_PRIVATE
                                                                 : VISIBILITY_PROTECTED;
        statement.visibility = visibility;
        member += statement.count = count_members(body, member, statement.last);
        statement.passage =
            tokens_passage(tokens, at, statement.last, previous ? previous->passage.end : 0);
        if (defines_for(body, previous, &statement)) {
            previous->last = statement.last;
            previous->passage.end = statement.passage.end;
            previous->has_directive = true;
            continue;
        }
        g_array_append_val(body->statements, statement);
        previous = &g_array_index(body->statements, struct statement, body->statements->len - 1);
    }
    return member;
}

struct body *body_read(const struct target *target, GError **error) {
    const struct node *definition = target->definition;
    const struct tokens *tokens = definition->span.source->tokens;
    SCOPED(body) body = g_new0(struct body, 1);
    *body = (struct body){target, definition->span.source,
                          .statements = g_array_new(false, false, sizeof(struct statement))};
    int32_t at = first_token(definition), last = last_token(definition);
    for (body->keyword = NONE; at < last && !token_is(tokens, at, "{");
         at = tokens_skip(tokens, at))
        if (token_among(tokens, at, "struct class union") &&
            (body->keyword == NONE || at < definition->spot.index))
            body->keyword = at;
    body->open = at;
    body->close = token_at(tokens, at)->partner;
    body->visibility =
        token_is(tokens, body->keyword, "class") ? VISIBILITY_PRIVATE : VISIBILITY_PUBLIC;
    const char *place = place_of(target->program, definition);
    int32_t read;
    if (!token_is(tokens, at, "{") || body->close == NONE || body->keyword == NONE)
        (void)fail(error, "%s: the definition of %s comes from a macro", place, target->name);
    else if ((size_t)(read = read_statements(body)) < target->count)
        (void)fail(error, "%s: %s is declared in another file or by a macro", place,
                   target_member_name(target, read));
    else
        return g_steal_pointer(&body);
    return NULL;
}

void body_free(struct body *body) {
    g_array_unref(body->statements);
    g_free(body);
}

int32_t body_declarator_end(const struct body *body, const struct statement *statement,
                            int32_t member) {
    const struct tokens *tokens = body->source->tokens;
    const struct node *node = target_declaration(body->target, member);
    if (statement->has_directive || node->spot.source != body->source ||
        node->spot.index < statement->first || node->spot.index > statement->last ||
        !token_is(tokens, statement->last, ";"))
        return NONE;
    int32_t end = statement->first;
    for (; end < statement->last && !(end > last_token(node) && token_is(tokens, end, ","));
         end = tokens_skip(tokens, end))
        if (token_is(tokens, end, "{") && end < node->spot.index && member == statement->member)
            return NONE; /* a type that is defined here cannot be repeated */
    return (end == statement->last) == (member == statement->member + statement->count - 1) ? end
                                                                                            : NONE;
}

static void separate_at(struct pins *pins, int32_t member, const char *reason) {
    for (int32_t a = 0; a < member; a++)
        for (int32_t b = member; b < (int32_t)pins->target->count; b++)
            pins_order(pins, a, b, reason);
}

static const char *reason_in(const struct body *body, int32_t token, const char *text) {
    return phrase("%s: %s",
                  place_of_span(body->target->program, span_of_tokens(body->source, token, token)),
                  text);
}

static void pin_statement(const struct body *body, const struct statement *statement,
                          struct pins *pins) {
    const struct tokens *tokens = body->source->tokens;
    bool can_part = true, is_conditional = false, is_barrier = false;
    for (int32_t i = 0; i < statement->count; i++)
        can_part &= body_declarator_end(body, statement, statement->member + i) != NONE;
    for (int32_t at = statement->first; statement->has_directive && at <= statement->last; at++) {
        is_conditional |= directive_end(tokens, at) != NONE && token_is(tokens, at + 1, "endif");
        is_barrier |=
            is_label_at(tokens, at) || (directive_end(tokens, at) != NONE &&
                                        token_among(tokens, at + 1, "pragma include undef"));
    }
    const char *reason = reason_in(
        body, statement->first,
        is_conditional ? "these members depend on an #if"
                       : "these members are declared as one, by a macro or with their type");
    for (int32_t member = statement->member; member < statement->member + statement->count;
         member++) {
        const struct symbol *field = target_field(body->target, member);
        if (!can_part && member > statement->member)
            pins_join(pins, member, reason);
        if (is_conditional || (field->declared.source != body->source && *field->name) ||
            (*field->name &&
             (field->declared.index < body->open || field->declared.index > body->close)))
            pins->stays[member] = pins->stays[member] ?: reason;
        /* It spaces out the members on both sides. */
        for (int32_t side = MAX(member, 1);
             !*field->name && field->is_bitfield && side <= member + 1 &&
             (size_t)side < body->target->count;
             side++)
            if (side == member || target_field(body->target, side)->is_bitfield)
                pins->glued[side] = reason_in(body, statement->first,
                                              "an unnamed bitfield makes this layout deliberate");
    }
    for (int side = 0; is_barrier && side < 2; side++)
        separate_at(pins, statement->member + side * statement->count,
                    reason_in(body, statement->first, "no member can pass this preprocessor line"));
}

static void note_names(const struct body *body, const struct statement *statement,
                       GHashTable *declarers) {
    const struct tokens *tokens = body->source->tokens;
    const struct node *definition = body->target->definition;
    for (const struct node *node = definition->first; node; node = node_after(node, definition)) {
        bool declares = node->kind == NODE_RECORD || node->kind == NODE_DECLARATION ||
                        (node->parent == definition && body->source->in_cxx &&
                         (node->kind == NODE_VARIABLE || node->kind == NODE_FIELD));
        if (declares && !function_of(node) && node->spot.source == body->source &&
            node->spot.index >= statement->first && node->spot.index <= statement->last &&
            !token_among(tokens, node->spot.index, "struct union enum class") &&
            (node->kind != NODE_DECLARATION || body->source->in_cxx || node->parent != definition ||
             token_is(tokens, node->spot.index + 1, "{")))
            g_hash_table_insert(declarers, token_text(tokens, node->spot.index), (void *)statement);
    }
    for (int32_t at = statement->first; statement->has_directive && at <= statement->last; at++)
        if (token_is(tokens, at, "define") && token_is(tokens, at - 1, "#"))
            g_hash_table_insert(declarers, token_text(tokens, at + 1), (void *)statement);
}

static void pin_uses_of_names(const struct body *body, const struct statement *statement,
                              GHashTable *declarers, struct pins *pins) {
    const struct tokens *tokens = body->source->tokens;
    for (int32_t at = statement->first;
         statement->count && at <= statement->last && !token_is(tokens, at, "="); at++) {
        g_autofree char *word = token_text(tokens, at);
        const struct statement *declarer = g_hash_table_lookup(declarers, word);
        if (!declarer || token_among(tokens, at - 1, ". -> ::"))
            continue;
        const char *reason =
            reason_in(body, at, phrase("this member needs %s to be declared before it", word));
        if (!declarer->count)
            separate_at(pins, declarer->member, reason);
        for (int32_t i = 0; declarer->count && i < statement->count; i++) {
            pins_order(pins, declarer->member, statement->member + i, reason);
            pins->stays[declarer->member] = pins->stays[declarer->member] ?: reason;
        }
    }
}

void body_pin(const struct body *body, struct pins *pins) {
    g_autoptr(GHashTable) declarers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ARRAY_EACH(const struct statement, statement, body->statements) {
        pin_statement(body, statement, pins);
        pin_uses_of_names(body, statement, declarers, pins);
        if (!statement->is_label)
            note_names(body, statement, declarers);
    }
}
