#include "rewrite/lexer/reorder.h"

#include "rewrite/lexer/splice.h"

/* A data statement with its comments. */
struct chunk {
    const struct statement *statement;
    uint32_t start, end;
    uint32_t rank;
    bool ends_in_line_comment;
};

static const struct token *comment_at(const struct tokens *tokens, uint32_t index) {
    return &g_array_index(tokens->comments, struct token, index);
}

static unsigned line_breaks(const struct tokens *tokens, uint32_t start, uint32_t end) {
    unsigned breaks = 0;
    for (; start < end; start++)
        breaks += tokens->text[start] == '\n';
    return breaks;
}

static uint32_t column_of(const struct tokens *tokens, uint32_t offset) {
    enum { TAB = 8, LOOK_BACK = 256 };
    uint32_t start = offset, column = 0;
    while (start && offset - start < LOOK_BACK && tokens->text[start - 1] != '\n')
        start--;
    for (; start < offset; start++)
        column += tokens->text[start] == '\t' ? TAB - column % TAB : 1;
    return column;
}

/* Takes the comments on the statement's last line, and those that go on below in their column. */
static void take_trailing_comments(const struct tokens *tokens, struct chunk *chunk) {
    uint32_t limit = token_at(tokens, chunk->statement->last + 1)->start;
    const struct token *previous = NULL;
    for (uint32_t i = tokens_comment_from(tokens, chunk->end);
         i < tokens->comments->len && comment_at(tokens, i)->start < limit; i++) {
        const struct token *comment = comment_at(tokens, i);
        unsigned breaks = line_breaks(tokens, chunk->end, comment->start);
        if (breaks > 1 || (breaks == 1 && (!previous || column_of(tokens, comment->start) !=
                                                            column_of(tokens, previous->start))))
            return;
        chunk->end = comment->end;
        chunk->ends_in_line_comment = tokens->text[comment->start + 1] == '/';
        previous = comment;
    }
}

/* Takes the comments right above the statement, back to `limit`. */
static void take_leading_comments(const struct tokens *tokens, struct chunk *chunk,
                                  uint32_t limit) {
    for (uint32_t i = tokens_comment_from(tokens, chunk->start);
         i > 0 && comment_at(tokens, i - 1)->start >= limit; i--) {
        const struct token *comment = comment_at(tokens, i - 1);
        if (!starts_line(tokens, comment->start) ||
            line_breaks(tokens, comment->end, chunk->start) > 1)
            return;
        chunk->start = comment->start;
    }
}

/* In source order. Members that were compiled out have none, and stay where they are. */
static GArray *find_chunks(const struct definition *definition, const uint32_t *ranks) {
    const struct tokens *tokens = definition->tokens;
    GArray *chunks = g_array_new(false, false, sizeof(struct chunk));
    uint32_t taken = token_at(tokens, definition->open)->end;
    ARRAY_EACH(struct statement, statement, definition->statements) {
        struct chunk chunk = {.statement = statement,
                              .start = token_at(tokens, statement->first)->start,
                              .end = token_at(tokens, statement->last)->end};
        take_leading_comments(tokens, &chunk, taken);
        take_trailing_comments(tokens, &chunk);
        taken = chunk.end;
        int32_t member = statement->kind == STATEMENT_DATA
                             ? statement_declarator(definition, statement, 0)->member
                             : NONE;
        if (member != NONE) {
            chunk.rank = ranks[member];
            g_array_append_val(chunks, chunk);
        }
    }
    return chunks;
}

static int compare_ranks(const void *a, const void *b) {
    return COMPARE(((const struct chunk *)a)->rank, ((const struct chunk *)b)->rank);
}

static bool check_unnamed_bitfields(const struct definition *definition, GError **error) {
    ARRAY_EACH(struct declarator, declarator, definition->declarators) {
        if (declarator->name == NONE && declarator->member == NONE &&
            token_is(definition->tokens, declarator->last - 1, ":"))
            return fail(error, "line %u has an unnamed bitfield, so the layout is deliberate",
                        token_at(definition->tokens, declarator->last)->line);
    }
    return true;
}

static void define(GHashTable *definers, const struct definition *definition,
                   const struct statement *statement, int32_t word) {
    if (token_is_word(definition->tokens, word))
        g_hash_table_insert(definers, token_text(definition->tokens, word), (void *)statement);
}

/* Notes the names that later statements may depend on: types, constants and, in C++, members. */
static void note_definitions(GHashTable *definers, const struct definition *definition,
                             const struct statement *statement) {
    const struct tokens *tokens = definition->tokens;
    for (uint32_t i = 0; tokens->language == LANGUAGE_CXX && i < statement->declarator_count; i++)
        define(definers, definition, statement,
               statement_declarator(definition, statement, i)->name);
    bool is_enum = false;
    for (int32_t at = statement->first; at <= statement->last; at++) {
        is_enum |= token_is(tokens, at, "enum");
        bool is_tag = token_among(tokens, at - 1, "struct class union enum") &&
                      token_among(tokens, at + 1, "{ : final");
        bool is_enumerator =
            is_enum && statement->type_body != NONE && token_among(tokens, at - 1, "{ ,");
        bool is_declared = statement->kind == STATEMENT_OTHER && statement->type_body == NONE &&
                           (token_among(tokens, at + 1, "= ; [ { ,") ||
                            (token_is(tokens, at - 1, "*") && token_is(tokens, at + 1, ")")));
        if (is_tag || is_enumerator || is_declared)
            define(definers, definition, statement, at);
        if (statement->kind == STATEMENT_OTHER && token_is(tokens, at, "=") && !is_enum)
            return;
    }
}

/* `places` tells, for each statement, the statement whose place it takes. */
static bool check_dependencies(const struct definition *definition, const guint *places,
                               GError **error) {
    const struct tokens *tokens = definition->tokens;
    const struct statement *all = (const struct statement *)(void *)definition->statements->data;
    g_autoptr(GHashTable) definers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ARRAY_EACH(struct statement, user, definition->statements) {
        if (tokens->language == LANGUAGE_RUST ||
            (user->kind != STATEMENT_DATA && user->kind != STATEMENT_OTHER))
            continue;
        int32_t last =
            user->kind == STATEMENT_OTHER && user->type_body != NONE ? user->type_body : user->last;
        for (int32_t at = user->first; at <= last; at++) {
            g_autofree char *word = token_text(tokens, at);
            const struct statement *definer = g_hash_table_lookup(definers, word);
            if (definer && places[definer - all] > places[user - all] &&
                !token_is(tokens, at - 1, "."))
                return fail(error, "a member uses %s, which would then be declared after it", word);
        }
        note_definitions(definers, definition, user);
    }
    return true;
}

static bool check_moves(const struct definition *definition, const GArray *slots,
                        const GArray *chunks, GError **error) {
    const struct statement *all = (const struct statement *)(void *)definition->statements->data;
    g_autofree guint *places = g_new0(guint, definition->statements->len + 1);
    for (guint i = 0; i < definition->statements->len; i++)
        places[i] = i;
    for (guint i = 0; i < slots->len; i++) {
        const struct statement *from = g_array_index(chunks, struct chunk, i).statement;
        const struct statement *to = g_array_index(slots, struct chunk, i).statement;
        places[from - all] = to - all;
        if (from->region != to->region || (from->continues && from != to)) {
            g_autofree char *name =
                token_text(definition->tokens, statement_declarator(definition, from, 0)->name);
            return fail(error,
                        "%s would move into or out of an #if, or across another preprocessor line, "
                        "which could break builds with other macros",
                        *name ? name : "a member");
        }
    }
    return check_unnamed_bitfields(definition, error) &&
           check_dependencies(definition, places, error);
}

static void trim_end(GString *text) {
    while (text->len && g_ascii_isspace(text->str[text->len - 1]))
        g_string_truncate(text, text->len - 1);
}

/* The line so far holds only a member's indentation; a label takes that of the struct. */
static void write_label(struct splice *splice, const struct definition *definition,
                        enum visibility visibility) {
    static const char *const labels[] = {"public:", "protected:", "private:"};
    trim_end(splice->text);
    splice_new_line(splice, token_at(splice->tokens, definition->keyword)->start);
    g_string_append(splice->text, labels[visibility]);
}

/* A plain label right before the slot would be left with nothing under it. */
static uint32_t start_with_label(const struct definition *definition, const struct chunk *slot) {
    const struct tokens *tokens = definition->tokens;
    const struct statement *label = slot->statement - 1;
    if (slot->statement->first == definition->open + 1 || label->kind != STATEMENT_LABEL ||
        label->last != label->first + 1 ||
        token_at(tokens, label->first - 1)->kind == TOKEN_DIRECTIVE)
        return slot->start;
    uint32_t start = token_at(tokens, label->first)->start;
    bool has_comment =
        tokens_comment_from(tokens, start) != tokens_comment_from(tokens, slot->start);
    return has_comment ? slot->start : start;
}

static GString *write_chunks(const struct definition *definition, const GArray *slots,
                             const GArray *chunks) {
    const struct tokens *tokens = definition->tokens;
    struct splice splice = splice_begin(tokens);
    enum visibility visibility = definition->visibility;
    for (guint i = 0; i < slots->len; i++) {
        const struct chunk *slot = &g_array_index(slots, struct chunk, i);
        const struct chunk *chunk = &g_array_index(chunks, struct chunk, i);
        bool relabels = slot->statement->visibility != chunk->statement->visibility;
        uint32_t start = relabels ? start_with_label(definition, slot) : slot->start;
        const struct statement *first = slot->statement - (start != slot->start);
        if (first->first > definition->open + 1 && (!i || slot[-1].statement + 1 != first))
            visibility = first[-1].visibility;
        splice_cut(&splice, start, slot->end);
        if (visibility != chunk->statement->visibility) {
            visibility = chunk->statement->visibility;
            write_label(&splice, definition, visibility);
            splice_new_line(&splice, slot->start);
        } else if (start != slot->start) {
            trim_end(splice.text);
            splice_new_line(&splice, slot->start);
        }
        splice_quote(&splice, chunk->start, chunk->end);

        bool is_last = slot->statement->last + 1 == definition->close;
        bool next_sets_its_own = is_last || slot->statement[1].kind == STATEMENT_LABEL ||
                                 (i + 1 < slots->len && slot[1].statement == slot->statement + 1);
        if (visibility != slot->statement->visibility && !next_sets_its_own)
            write_label(&splice, definition, slot->statement->visibility);
        else if (chunk->ends_in_line_comment && !ends_line(tokens, slot->end))
            splice_new_line(&splice, slot->start);
    }
    return splice_end(&splice);
}

GString *reorder_statements(const struct definition *definition, const uint32_t *ranks,
                            GError **error) {
    g_autoptr(GArray) slots = find_chunks(definition, ranks);
    g_autoptr(GArray) chunks = g_array_copy(slots);
    g_array_sort(chunks, compare_ranks);
    return check_moves(definition, slots, chunks, error) ? write_chunks(definition, slots, chunks)
                                                         : NULL;
}
