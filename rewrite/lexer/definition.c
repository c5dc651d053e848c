#include "rewrite/lexer/definition.h"

static bool is_type_keyword(const struct tokens *tokens, int32_t at) {
    return token_among(tokens, at, "struct union enum") ||
           (tokens->language == LANGUAGE_CXX && token_is(tokens, at, "class"));
}

char *definition_name(const struct type *type) {
    return g_strndup(type->short_name, strcspn(type->short_name, "<"));
}

/* The opening brace if a definition starts at this keyword, or else NONE. */
static int32_t body_after(const struct tokens *tokens, int32_t keyword, const char *name,
                          bool *named) {
    enum { HEAD_TOKENS_MAX = 256 };
    bool in_bases = false;
    int32_t at = keyword + 1;
    for (int steps = 0; steps < HEAD_TOKENS_MAX; steps++) {
        at = tokens_skip_attributes(tokens, at);
        if (token_is(tokens, at, "{"))
            return token_at(tokens, at)->partner == NONE ? NONE : at;
        in_bases |= token_among(tokens, at, ": where");
        int32_t after_angles = tokens_skip_angles(tokens, at);
        if (at >= tokens->count || token_among(tokens, at, "; } ) ] = >") ||
            is_type_keyword(tokens, at))
            return NONE;
        if (!in_bases && after_angles == NONE && !token_is_word(tokens, at) &&
            !token_among(tokens, at, ":: ("))
            return NONE;
        /* Before the name a macro may take arguments; after it, that is a function. */
        if (!in_bases && token_is(tokens, at, "(") && *named)
            return NONE;
        *named |= !in_bases && token_is(tokens, at, name) && !token_is(tokens, at + 1, "::");
        at = after_angles != NONE ? after_angles : tokens_skip(tokens, at);
    }
    return NONE;
}

/* The token that names the type after its closing brace, or NONE. */
static int32_t typedef_after(const struct tokens *tokens, int32_t close, const char *name) {
    for (int32_t at = close + 1; at < tokens->count && !token_among(tokens, at, "; { }");
         at = tokens_skip(tokens, at))
        if (token_is(tokens, at, name))
            return at;
    return NONE;
}

bool definition_locate(const struct tokens *tokens, const struct type *type, int32_t *keyword,
                       GError **error) {
    g_autofree char *name = definition_name(type);
    uint32_t line = type->declared.line, found_line = 0;
    int matches = 0;
    for (int32_t at = 0; at < tokens->count; at++) {
        if (!token_among(tokens, at, "struct class union"))
            continue;
        bool named = false;
        int32_t open = body_after(tokens, at, name, &named);
        if (open == NONE)
            continue;
        int32_t last = type->typedef_only
                           ? typedef_after(tokens, token_at(tokens, open)->partner, name)
                           : open;
        if (type->typedef_only ? last == NONE : !named)
            continue;
        found_line = token_at(tokens, at)->line;
        if (!line || (found_line <= line && line <= token_at(tokens, last)->line)) {
            *keyword = at;
            matches++;
        }
    }
    if (matches > 1)
        return fail(error, "%d definitions could be %s", matches, name);
    if (!matches && found_line)
        return fail(error, "%s was built from line %u and is now at line %u: " CHANGED_SINCE_BUILD,
                    name, line, found_line);
    return matches || fail(error,
                           "no definition of %s is written out there: it comes from a macro, "
                           "or " CHANGED_SINCE_BUILD,
                           name);
}

struct parser {
    struct definition *definition;
    const struct tokens *tokens;
    GHashTable *member_names;
};

static bool is_member_name(const struct parser *parser, int32_t at) {
    g_autofree char *text = token_text(parser->tokens, at);
    return g_hash_table_contains(parser->member_names, text);
}

/* In "(*name)", "(*const name[4])" or "(Class::*name)": the name. NONE for other parentheses. */
static int32_t name_in_parentheses(const struct tokens *tokens, int32_t open) {
    int32_t at = open + 1;
    while (token_is_word(tokens, at) && token_is(tokens, at + 1, "::"))
        at += 2;
    if (!token_among(tokens, at, "* &"))
        return NONE;
    while (token_among(tokens, at, "* & ( const volatile restrict __restrict"))
        at++;
    return token_is_word(tokens, at) ? at : NONE;
}

/* What has been seen of one declarator so far. */
struct scan {
    int32_t first;
    int32_t name;
    bool name_is_member;
    bool past_name; /* in a width, an initialiser, or what follows a function's parameters */
    bool has_width, has_parameters, assigned, wants_type_body;
};

static void consider_name(const struct parser *parser, struct scan *scan, int32_t at) {
    const struct tokens *tokens = parser->tokens;
    if (scan->past_name || is_type_keyword(tokens, at - 1) || is_type_keyword(tokens, at) ||
        token_is(tokens, at - 1, "::") || token_among(tokens, at + 1, "( :: <") ||
        token_among(tokens, at, "char short int long signed unsigned bool"))
        return;
    bool is_member = is_member_name(parser, at);
    if (is_member || !scan->name_is_member) {
        scan->name = at;
        scan->name_is_member = is_member;
    }
}

static void add_declarator(struct parser *parser, struct statement *statement,
                           const struct scan *scan, int32_t last) {
    const struct tokens *tokens = parser->tokens;
    struct declarator declarator = {scan->first, last, scan->name, NONE};
    if (!statement->declarator_count && scan->name != NONE) {
        declarator.first = scan->name;
        for (int32_t at = scan->name - 1;
             at > statement->first &&
             token_among(tokens, at, "* & ( const volatile restrict __restrict __restrict__");
             at--)
            if (!token_is_word(tokens, at))
                declarator.first = at;
    }
    g_array_append_val(parser->definition->declarators, declarator);
    statement->declarator_count++;
}

static void scan_parentheses(const struct parser *parser, struct scan *scan, int32_t at) {
    const struct tokens *tokens = parser->tokens;
    if (scan->past_name ||
        token_among(tokens, at - 1, "_Atomic typeof __typeof__ __typeof decltype _BitInt"))
        return;
    int32_t name = name_in_parentheses(tokens, at);
    if (name != NONE) {
        scan->name = name;
        scan->name_is_member = is_member_name(parser, name);
        scan->past_name = true;
    } else {
        scan->has_parameters = true;
    }
}

static bool is_anonymous_member(const struct tokens *tokens, const struct statement *statement) {
    int32_t keyword = statement->first + token_is(tokens, statement->first, "__extension__");
    return token_among(tokens, keyword, "struct union") &&
           tokens_skip_attributes(tokens, keyword + 1) == statement->type_body;
}

/* Sets the kind, and leaves declarators only on data. */
static void classify(struct parser *parser, struct statement *statement, const struct scan *scan,
                     bool stores_nothing) {
    const struct tokens *tokens = parser->tokens;
    bool is_data = scan->has_parameters
                       ? scan->name_is_member
                       : scan->name != NONE || (scan->has_width && !scan->wants_type_body) ||
                             is_anonymous_member(tokens, statement);
    if (is_data && !stores_nothing && token_is(tokens, statement->last, ";")) {
        add_declarator(parser, statement, scan, statement->last - 1);
        statement->kind = STATEMENT_DATA;
        return;
    }
    g_array_set_size(parser->definition->declarators, statement->declarators);
    statement->declarator_count = 0;
    bool is_alias = token_among(tokens, statement->first, "typedef using");
    statement->kind = scan->has_parameters && !is_alias ? STATEMENT_FUNCTION : STATEMENT_OTHER;
}

static bool starts_label(const struct tokens *tokens, int32_t at) {
    return tokens->language == LANGUAGE_CXX &&
           token_among(tokens, at, "public protected private") &&
           (token_is(tokens, at + 1, ":") ||
            (token_among(tokens, at + 1, "slots Q_SLOTS") && token_is(tokens, at + 2, ":")));
}

/* True if the statement ends with these braces. */
static bool scan_braces(const struct tokens *tokens, struct statement *statement, struct scan *scan,
                        int32_t at) {
    if (scan->wants_type_body && !scan->has_parameters && !scan->name_is_member) {
        statement->type_body = at;
        *scan = (struct scan){.first = scan->first, .name = NONE};
        return false;
    }
    scan->past_name = true;
    return !scan->assigned && !token_among(tokens, tokens_skip(tokens, at), ", { ;");
}

static void parse_c_statement(struct parser *parser, struct statement *statement) {
    const struct tokens *tokens = parser->tokens;
    struct scan scan = {.first = statement->first, .name = NONE};
    bool stores_nothing = false, is_operator = false, typed = false;
    int32_t at = statement->first, close = parser->definition->close;
    for (bool ended = false; !ended && (at = tokens_skip_attributes(tokens, at)) < close;) {
        if (at > statement->first &&
            (starts_label(tokens, at) || token_at(tokens, at)->kind == TOKEN_DIRECTIVE))
            break;
        is_operator |= tokens->language == LANGUAGE_CXX && token_is(tokens, at, "operator");
        stores_nothing |=
            is_operator || token_among(tokens, at, "static typedef") ||
            (tokens->language == LANGUAGE_CXX && token_among(tokens, at, "using friend template"));
        int32_t next = tokens_skip(tokens, at);
        if (token_is(tokens, at, ";")) {
            ended = true;
        } else if (token_is(tokens, at, "{")) {
            ended = scan_braces(tokens, statement, &scan, at);
        } else if (token_is(tokens, at, "(")) {
            scan_parentheses(parser, &scan, at);
        } else if (token_among(tokens, at, "= :")) {
            scan.assigned |= token_is(tokens, at, "=") && !is_operator;
            scan.has_width |= token_is(tokens, at, ":");
            scan.past_name = true;
        } else if (token_is(tokens, at, ",") && scan.name != NONE && !scan.wants_type_body &&
                   (scan.name_is_member || !scan.has_parameters)) {
            add_declarator(parser, statement, &scan, at - 1);
            scan = (struct scan){.first = next, .name = NONE};
        } else if (token_is_word(tokens, at)) {
            if (typed)
                consider_name(parser, &scan, at);
            scan.wants_type_body =
                is_type_keyword(tokens, at) || (scan.wants_type_body && !scan.name_is_member);
            next = is_operator ? next : MAX(next, tokens_skip_angles(tokens, next));
        }
        typed = true;
        at = next;
    }
    statement->last = CLAMP(at - 1, statement->first, close - 1);
    classify(parser, statement, &scan, stores_nothing);
}

static void parse_rust_field(struct parser *parser, struct statement *statement) {
    const struct tokens *tokens = parser->tokens;
    int32_t at = tokens_skip_attributes(tokens, statement->first), name = NONE;
    for (int32_t word = statement->first; word < at; word++)
        statement->conditional |= token_is(tokens, word, "cfg");
    while (at < parser->definition->close && !token_is(tokens, at, ",")) {
        if (name == NONE && token_is_word(tokens, at) && token_is(tokens, at + 1, ":"))
            name = at;
        at = MAX(tokens_skip(tokens, at), tokens_skip_angles(tokens, at));
    }
    statement->last = MIN(at, parser->definition->close - 1);
    statement->kind = name == NONE ? STATEMENT_OTHER : STATEMENT_DATA;
    if (name != NONE)
        add_declarator(parser, statement, &(struct scan){.name = name},
                       statement->last - token_is(tokens, statement->last, ","));
}

/* The preprocessor lines so far. A member may pass a whole #if block that only declares things. */
struct directives {
    uint32_t all, barriers;
    int nesting;
};

static void note_directive(struct directives *seen, const struct tokens *tokens, int32_t at) {
    g_autofree char *text = token_text(tokens, at);
    const char *word = text + 1 + strspn(text + 1, " \t");
    bool opens = g_str_has_prefix(word, "if"), closes = g_str_has_prefix(word, "endif");
    seen->all++;
    seen->barriers += !opens && !(seen->nesting > 0 && (closes || g_str_has_prefix(word, "el")));
    seen->nesting += opens - closes;
}

static uint32_t region_after(struct directives seen) {
    return seen.nesting ? 2 * seen.all + 1 : 2 * seen.barriers;
}

static void parse_body(struct parser *parser) {
    struct definition *definition = parser->definition;
    const struct tokens *tokens = parser->tokens;
    enum visibility visibility = definition->visibility;
    struct directives directives = {0};
    bool unfinished = false;
    for (int32_t at = definition->open + 1; at < definition->close;) {
        struct statement statement = {.first = at,
                                      .last = at,
                                      .type_body = NONE,
                                      .declarators = definition->declarators->len,
                                      .region = region_after(directives),
                                      .conditional = directives.nesting > 0,
                                      .continues = unfinished};
        if (token_at(tokens, at)->kind == TOKEN_DIRECTIVE) {
            statement.kind = STATEMENT_DIRECTIVE;
            note_directive(&directives, tokens, at);
        } else if (starts_label(tokens, at)) {
            statement.kind = STATEMENT_LABEL;
            directives.barriers += statement.conditional;
            statement.last += token_is(tokens, at + 1, ":") ? 1 : 2;
            visibility = token_is(tokens, at, "public")    ? VISIBILITY_PUBLIC
                         : token_is(tokens, at, "private") ? VISIBILITY_PRIVATE
                                                           : VISIBILITY_PROTECTED;
        } else if (tokens->language == LANGUAGE_RUST) {
            parse_rust_field(parser, &statement);
        } else {
            parse_c_statement(parser, &statement);
        }
        if (statement.kind != STATEMENT_DIRECTIVE)
            unfinished = !token_among(tokens, statement.last, "; } : ,");
        statement.visibility = visibility;
        g_array_append_val(definition->statements, statement);
        at = statement.last + 1;
    }
}

struct definition *definition_parse(const struct tokens *tokens, const struct type *type,
                                    int32_t keyword) {
    g_autofree char *name = definition_name(type);
    bool named = false;
    int32_t open = body_after(tokens, keyword, name, &named);
    struct definition *definition = g_new(struct definition, 1);
    *definition = (struct definition){
        .tokens = tokens,
        .type = type,
        .keyword = keyword,
        .open = open,
        .close = token_at(tokens, open)->partner,
        .visibility = token_is(tokens, keyword, "class") ? VISIBILITY_PRIVATE : VISIBILITY_PUBLIC,
        .statements = g_array_new(false, false, sizeof(struct statement)),
        .declarators = g_array_new(false, false, sizeof(struct declarator)),
    };
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    LIST_EACH(member, type->members) {
        if (member->kind == MEMBER_DATA || member->kind == MEMBER_FLEXIBLE)
            g_hash_table_add(names, (char *)member->name);
    }
    parse_body(&(struct parser){definition, tokens, names});
    return definition;
}

void definition_free(struct definition *definition) {
    g_array_unref(definition->statements);
    g_array_unref(definition->declarators);
    g_free(definition);
}
