#include "rewrite/lexer/constructor.h"

static const struct member *member_at(const struct hazard_search *search, int32_t at) {
    g_autofree char *word = token_text(search->tokens, at);
    return g_hash_table_lookup(search->members, word);
}

/* The member of this object that the token names, or NULL. A parameter hides one of its name. */
static const struct member *own_member_at(const struct hazard_search *search, GHashTable *hidden,
                                          int32_t at) {
    const struct tokens *tokens = search->tokens;
    const struct member *member = member_at(search, at);
    if (token_among(tokens, at - 1, ". -> ::"))
        return token_is(tokens, at - 2, "this") ? member : NULL;
    return g_hash_table_contains(hidden, member) ? NULL : member;
}

static bool is_overtaken(const struct hazard_search *search, const struct member *earlier,
                         const struct member *later) {
    const struct member *all = search->change->type->members.items;
    return earlier && later && earlier < later &&
           search->ranks[earlier - all] > search->ranks[later - all];
}

bool constructor_reads_early(const struct hazard_search *search, int32_t parameters,
                             int32_t colon) {
    const struct tokens *tokens = search->tokens;
    g_autoptr(GHashTable) hidden = g_hash_table_new(NULL, NULL);
    for (int32_t at = parameters; at < colon; at++)
        g_hash_table_add(hidden, (void *)member_at(search, at));

    for (int32_t at = colon; at == colon || token_is(tokens, at, ",");) {
        const struct member *member = member_at(search, ++at);
        while (token_is_word(tokens, at) || token_is(tokens, at, "::"))
            at = MAX(at + 1, tokens_skip_angles(tokens, at + 1));
        for (int32_t end = tokens_skip(tokens, at); at < end; at++)
            if (is_overtaken(search, own_member_at(search, hidden, at), member))
                return true;
    }
    return false;
}
