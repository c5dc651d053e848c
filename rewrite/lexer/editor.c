/* Works in two passes. The first gives each member that must part from its neighbours a statement
 * of its own, and adds the alignments. The second moves whole statements. */
#include "rewrite/lexer/editor.h"

#include "rewrite/lexer/packing.h"
#include "rewrite/lexer/reorder.h"
#include "rewrite/lexer/splice.h"

bool layout_change_moves(const struct layout_change *change) {
    for (size_t i = 0; i < change->type->members.count; i++)
        if (change->order[i] != (int32_t)i)
            return true;
    return false;
}

static void write_alignment(struct splice *splice, uint32_t align, bool as_attribute) {
    if (as_attribute)
        g_string_append_printf(splice->text, "__attribute__((aligned(%u))) ", align);
    else
        g_string_append_printf(splice->text, "%s(%u) ",
                               splice->tokens->language == LANGUAGE_C ? "_Alignas" : "alignas",
                               align);
}

static bool needs_attribute(const struct tokens *tokens, struct edit_options options) {
    return tokens->language == LANGUAGE_C && options.is_header;
}

struct pass {
    const struct definition *definition;
    const struct layout_change *change;
    const uint32_t *ranks; /* by member: its place in the new order */
    struct edit_options options;
    struct splice splice;
};

static uint32_t start_of(const struct pass *pass, int32_t token) {
    return token_at(pass->splice.tokens, token)->start;
}

static uint32_t end_of(const struct pass *pass, int32_t token) {
    return token_at(pass->splice.tokens, token)->end;
}

static void insert_before(struct pass *pass, int32_t token) {
    splice_cut(&pass->splice, start_of(pass, token), start_of(pass, token));
}

static void align_c_struct(struct pass *pass, int32_t keyword, uint32_t align) {
    const struct tokens *tokens = pass->splice.tokens;
    /* Some compilers refuse alignas beside an attribute. */
    bool as_attribute =
        tokens->language == LANGUAGE_C || token_among(tokens, keyword + 1, "__attribute__");
    splice_cut(&pass->splice, end_of(pass, keyword), end_of(pass, keyword));
    g_string_append_c(pass->splice.text, ' ');
    write_alignment(&pass->splice, align, as_attribute);
    g_string_truncate(pass->splice.text, pass->splice.text->len - 1);
}

static void add_rust_repr(struct pass *pass) {
    const struct tokens *tokens = pass->splice.tokens;
    int32_t first = pass->definition->keyword;
    if (token_is(tokens, first - 1, ")") &&
        token_is(tokens, token_at(tokens, first - 1)->partner - 1, "pub"))
        first = token_at(tokens, first - 1)->partner;
    first -= token_is(tokens, first - 1, "pub");

    bool needs_c = layout_change_moves(pass->change);
    for (int32_t at = first - 1; token_is(tokens, at, "]") && token_at(tokens, at)->partner > 0;) {
        int32_t open = token_at(tokens, at)->partner;
        for (; at > open; at--)
            needs_c &= !(token_is(tokens, open + 1, "repr") && token_is(tokens, at, "C"));
        at = open - 2;
    }
    if (!needs_c && !pass->change->align)
        return;
    insert_before(pass, first);
    g_string_append_printf(pass->splice.text, "#[repr(%s", needs_c ? "C" : "");
    if (pass->change->align)
        g_string_append_printf(pass->splice.text, "%salign(%u)", needs_c ? ", " : "",
                               pass->change->align);
    g_string_append(pass->splice.text, ")]");
    splice_new_line(&pass->splice, start_of(pass, first));
}

static uint32_t align_of(const struct pass *pass, const struct declarator *declarator) {
    return declarator->member == NONE ? 0 : pass->change->aligns[declarator->member];
}

static void align_member(struct pass *pass, const struct declarator *declarator) {
    uint32_t align = align_of(pass, declarator);
    if (align)
        write_alignment(&pass->splice, align,
                        needs_attribute(pass->splice.tokens, pass->options) ||
                            pass->change->type->members.items[declarator->member].bit_size);
}

/* An alignment holds for every declarator of its statement, so it needs one of its own too. */
static bool must_part(const struct pass *pass, const struct declarator *left,
                      const struct declarator *right) {
    return align_of(pass, left) || align_of(pass, right) ||
           (left->member != NONE && right->member != NONE &&
            pass->ranks[right->member] != pass->ranks[left->member] + 1);
}

/* Turns the comma before the declarator into a semicolon, and repeats the type. */
static void part_before(struct pass *pass, const struct statement *statement,
                        const struct declarator *declarator) {
    struct splice *splice = &pass->splice;
    const struct tokens *tokens = splice->tokens;
    int32_t comma = declarator->first - 1;
    uint32_t gap_end = start_of(pass, declarator->first);
    while (g_ascii_isspace(tokens->text[gap_end - 1]))
        gap_end--;
    splice_cut(splice, start_of(pass, comma), start_of(pass, declarator->first));
    g_string_append_c(splice->text, ';');
    splice_quote(splice, end_of(pass, comma), gap_end);
    splice_new_line(splice, start_of(pass, statement->first));
    align_member(pass, declarator);
    int32_t type_last = statement_declarator(pass->definition, statement, 0)->first - 1;
    splice_quote(splice, start_of(pass, statement->first), end_of(pass, type_last));
    g_string_append_c(splice->text, ' ');
}

static bool prepare_c_statement(struct pass *pass, const struct statement *statement,
                                GError **error) {
    const struct tokens *tokens = pass->splice.tokens;
    const struct declarator *first = statement_declarator(pass->definition, statement, 0);
    int32_t start = statement->first + token_is(tokens, statement->first, "__extension__");
    if (first->name == NONE && align_of(pass, first)) {
        align_c_struct(pass, start, align_of(pass, first));
        return true;
    }
    insert_before(pass, start);
    align_member(pass, first);
    for (const struct declarator *next = first + 1; next < first + statement->declarator_count;
         next++) {
        if (!must_part(pass, next - 1, next))
            continue;
        if (statement->type_body != NONE || statement->continues ||
            token_is(tokens, first->first - 1, "::"))
            return fail(error,
                        "line %u declares several members of a type that cannot be repeated; give "
                        "the type a name first",
                        token_at(tokens, first->first)->line);
        part_before(pass, statement, next);
    }
    return true;
}

static bool prepare_rust_field(struct pass *pass, const struct statement *statement,
                               GError **error) {
    if (align_of(pass, statement_declarator(pass->definition, statement, 0)))
        return fail(error,
                    "Rust aligns types, not fields, so every place that builds a %s must "
                    "change too",
                    pass->change->type->name);
    if (layout_change_moves(pass->change) && !token_is(pass->splice.tokens, statement->last, ",")) {
        splice_cut(&pass->splice, end_of(pass, statement->last), end_of(pass, statement->last));
        g_string_append_c(pass->splice.text, ',');
    }
    return true;
}

static GString *prepare(struct pass *pass, GError **error) {
    bool rust = pass->splice.tokens->language == LANGUAGE_RUST;
    if (rust)
        add_rust_repr(pass);
    else if (pass->change->align)
        align_c_struct(pass, pass->definition->keyword, pass->change->align);
    bool prepared = true;
    ARRAY_EACH(struct statement, statement, pass->definition->statements) {
        if (prepared && statement->kind == STATEMENT_DATA)
            prepared = (rust ? prepare_rust_field : prepare_c_statement)(pass, statement, error);
    }
    g_autoptr(GString) text = splice_end(&pass->splice);
    return prepared ? g_steal_pointer(&text) : NULL;
}

/* The first pass adds no declarator, and no brace before the struct's own. */
static GString *reorder_prepared(const struct definition *original, const GString *prepared,
                                 const uint32_t *ranks, GError **error) {
    const struct tokens *before = original->tokens;
    SCOPED(tokens) tokens = tokens_new(prepared->str, prepared->len, before->language);
    int32_t keywords = 0, keyword = -1;
    for (int32_t at = 0; at <= original->keyword; at++)
        keywords += token_among(before, at, "struct class union");
    while (keywords && keyword < tokens->count)
        keywords -= token_among(tokens, ++keyword, "struct class union");

    SCOPED(definition) definition = definition_parse(tokens, original->type, keyword);
    if (definition->declarators->len != original->declarators->len) {
        (void)fail(error, "its members are declared in a way that dodprof cannot take apart");
        return NULL;
    }
    for (guint i = 0; i < definition->declarators->len; i++)
        g_array_index(definition->declarators, struct declarator, i).member =
            g_array_index(original->declarators, struct declarator, i).member;
    return reorder_statements(definition, ranks, error);
}

static bool rank_members(const struct layout_change *change, uint32_t *ranks, GError **error) {
    size_t count = change->type->members.count;
    for (size_t rank = 0; rank < count; rank++) {
        size_t member = change->order[rank];
        if (member >= count || ranks[member])
            return fail(error, "the advice does not place each member once; record again");
        ranks[member] = rank + 1;
    }
    return true;
}

static bool check_packing(const struct tokens *tokens, int32_t keyword,
                          const struct layout_change *change, GError **error) {
    bool aligns_a_member = false;
    for (size_t i = 0; i < change->type->members.count; i++)
        aligns_a_member |= change->aligns[i] > 0;
    return !aligns_a_member || !pragma_packs(tokens, keyword) ||
           fail(error,
                "under #pragma pack the compiler ignores a member's alignment; move %s out of it "
                "first",
                change->type->name);
}

/* Such a quote ends with its line, so in another place it would swallow other text. */
static bool check_quotes(const struct definition *definition, GError **error) {
    ARRAY_EACH(struct statement, statement, definition->statements) {
        for (int32_t at = statement->first;
             statement->kind == STATEMENT_DATA && at <= statement->last; at++) {
            const struct token *token = token_at(definition->tokens, at);
            if (token->kind == TOKEN_OPEN_STRING)
                return fail(error, "line %u has a quote that is never closed", token->line);
        }
    }
    return true;
}

GString *edit_struct(const struct tokens *tokens, const struct layout_change *change,
                     struct edit_options options, GError **error) {
    g_autofree uint32_t *ranks = g_new0(uint32_t, change->type->members.count + 1);
    int32_t keyword;
    if (!rank_members(change, ranks, error) ||
        !definition_locate(tokens, change->type, &keyword, error) ||
        !check_packing(tokens, keyword, change, error))
        return NULL;
    SCOPED(definition) definition = definition_parse(tokens, change->type, keyword);
    if (!check_quotes(definition, error) ||
        !definition_bind(definition, options.may_be_stale, error))
        return NULL;

    struct pass pass = {definition, change, ranks, options, splice_begin(tokens)};
    g_autoptr(GString) prepared = prepare(&pass, error);
    if (!prepared || !layout_change_moves(change))
        return g_steal_pointer(&prepared);
    return reorder_prepared(definition, prepared, ranks, error);
}

/* The first token of the declaration that the name is in, or NONE if it is inside brackets. */
static int32_t declaration_start(const struct tokens *tokens, int32_t name) {
    int32_t at = name - 1;
    for (; at >= 0 && !token_among(tokens, at, "; {") &&
           token_at(tokens, at)->kind != TOKEN_DIRECTIVE;
         at--) {
        int32_t partner = token_at(tokens, at)->partner;
        if (token_among(tokens, at, "( ["))
            return NONE;
        /* Braces end what came before, unless they are this variable's type or a sibling's value.
         */
        if (token_is(tokens, at, "}") && at + 1 != name && !token_among(tokens, at + 1, ", *"))
            break;
        if (partner != NONE && partner < at)
            at = partner;
    }
    return at + 1 < name && !token_among(tokens, at + 1, "extern return template") ? at + 1 : NONE;
}

GString *edit_variable_alignment(const struct tokens *tokens, const char *name, uint32_t line,
                                 uint32_t align, struct edit_options options, GError **error) {
    for (int32_t at = 0; at < tokens->count && tokens->language != LANGUAGE_RUST; at++) {
        if (token_at(tokens, at)->line != line || !token_is(tokens, at, name))
            continue;
        int32_t first = declaration_start(tokens, at);
        if (first == NONE)
            break;
        struct splice splice = splice_begin(tokens);
        splice_cut(&splice, token_at(tokens, first)->start, token_at(tokens, first)->start);
        /* Variables that share a declaration share its alignment. */
        g_autofree char *number = g_strdup_printf("%u", align);
        if (!token_among(tokens, first, "_Alignas alignas") || !token_is(tokens, first + 2, number))
            write_alignment(&splice, align, needs_attribute(tokens, options));
        return splice_end(&splice);
    }
    if (tokens->language == LANGUAGE_RUST)
        (void)fail(error, "Rust aligns types, not variables, so every use of %s must change", name);
    else
        (void)fail(error,
                   "line %u does not define %s: it comes from a macro, or " CHANGED_SINCE_BUILD,
                   line, name);
    return NULL;
}
