/* Matches a definition's declarators with the members of the type that was built. */
#include "rewrite/lexer/definition.h"

static bool is_written_out(const struct member *member) {
    return member->kind == MEMBER_DATA || member->kind == MEMBER_FLEXIBLE;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Adds what decides a declaration's size. Compilers spell "unsigned long" as "long unsigned int",
 * so order and optional words are left out. */
static void add_essentials(GPtrArray *words, const struct tokens *tokens, int32_t first,
                           int32_t last) {
    for (int32_t at = first; (at = tokens_skip_attributes(tokens, at)) <= last; at++) {
        if (token_is(tokens, at, "="))
            return;
        if (!token_is(tokens, at + 1, "::") &&
            !token_among(tokens, at, "int signed mutable pub :: ( ) ; struct class union enum"))
            g_ptr_array_add(words, token_text(tokens, at));
    }
}

static char *join_sorted(GPtrArray *words) {
    g_ptr_array_sort(words, compare_texts);
    g_ptr_array_add(words, NULL);
    return g_strjoinv(" ", (char **)words->pdata);
}

static bool reads_as_built(const struct definition *definition, const struct statement *statement,
                           const struct declarator *declarator, const struct member *member) {
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    add_essentials(written, definition->tokens, statement->first,
                   statement_declarator(definition, statement, 0)->first - 1);
    add_essentials(written, definition->tokens, declarator->first, declarator->last);

    SCOPED(tokens)
    tokens =
        tokens_new(member->declaration, strlen(member->declaration), definition->type->language);
    g_autoptr(GPtrArray) built = g_ptr_array_new_with_free_func(g_free);
    add_essentials(built, tokens, 0, tokens->count - 1);

    g_autofree char *written_text = join_sorted(written), *built_text = join_sorted(built);
    return g_str_equal(written_text, built_text);
}

struct binder {
    struct definition *definition;
    bool compare_types;
    GHashTable *unbound; /* named members, by name */
    GQueue anonymous;
    const struct member *latest;
};

static bool check_match(struct binder *binder, const struct statement *statement,
                        const struct declarator *declarator, const struct member *member,
                        GError **error) {
    const struct type *type = binder->definition->type;
    uint32_t line = token_at(binder->definition->tokens, declarator->first)->line;
    /* Rust lays members out in an order of its own. */
    if (type->language != LANGUAGE_RUST && binder->latest && member->size &&
        member->offset < binder->latest->offset)
        return fail(error, "%s was built before %s and now follows it: " CHANGED_SINCE_BUILD,
                    member->name, binder->latest->name);
    binder->latest = member;
    if (binder->compare_types && !reads_as_built(binder->definition, statement, declarator, member))
        return fail(error,
                    "the file is newer than the program, and line %u does not read '%s': "
                    "" CHANGED_SINCE_BUILD,
                    line, member->declaration);
    return true;
}

static bool bind_declarator(struct binder *binder, const struct statement *statement,
                            struct declarator *declarator, GError **error) {
    const struct tokens *tokens = binder->definition->tokens;
    uint32_t first_line = token_at(tokens, statement->first)->line;
    uint32_t last_line = token_at(tokens, declarator->last)->line;
    g_autofree char *name = token_text(tokens, declarator->name);
    bool anonymous = !*name && statement->type_body != NONE;
    const struct member *member = anonymous ? g_queue_peek_head(&binder->anonymous)
                                            : g_hash_table_lookup(binder->unbound, name);
    bool in_place =
        member && (!member->line || (first_line <= member->line && member->line <= last_line));

    if (!in_place && (statement->conditional || (!*name && !anonymous)))
        return true; /* compiled out, or an unnamed bitfield */
    if (!member)
        return fail(error,
                    "line %u declares %s, which the built type does not have: a macro renames it, "
                    "or " CHANGED_SINCE_BUILD,
                    first_line, *name ? name : "an anonymous member");
    if (!in_place)
        return fail(error, "%s was built from line %u and is now at line %u: " CHANGED_SINCE_BUILD,
                    member->declaration, member->line, last_line);
    if (anonymous)
        g_queue_pop_head(&binder->anonymous);
    else
        g_hash_table_remove(binder->unbound, name);
    declarator->member = member - binder->definition->type->members.items;
    return check_match(binder, statement, declarator, member, error);
}

static bool bind_all(struct binder *binder, GError **error) {
    struct definition *definition = binder->definition;
    ARRAY_EACH(struct statement, statement, definition->statements) {
        for (uint32_t i = 0; i < statement->declarator_count; i++)
            if (!bind_declarator(binder, statement, statement_declarator(definition, statement, i),
                                 error))
                return false;
    }
    LIST_EACH(member, definition->type->members) {
        if (g_hash_table_lookup(binder->unbound, member->name) == member ||
            g_queue_peek_head(&binder->anonymous) == member)
            return fail(error,
                        "'%s' is not written out in the struct: it comes from a macro, "
                        "or " CHANGED_SINCE_BUILD,
                        member->declaration);
    }
    return true;
}

bool definition_bind(struct definition *definition, bool compare_types, GError **error) {
    g_autoptr(GHashTable) unbound = g_hash_table_new(g_str_hash, g_str_equal);
    struct binder binder = {definition, compare_types, unbound, G_QUEUE_INIT, NULL};
    bool distinct = true;
    LIST_EACH(member, definition->type->members) {
        if (is_written_out(member) && *member->name)
            distinct &= g_hash_table_insert(unbound, (char *)member->name, member);
        else if (is_written_out(member))
            g_queue_push_tail(&binder.anonymous, member);
    }
    bool bound = distinct ? bind_all(&binder, error) : fail(error, "two members have one name");
    g_queue_clear(&binder.anonymous);
    return bound;
}
