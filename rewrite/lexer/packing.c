#include "rewrite/lexer/packing.h"

static bool obey(const struct tokens *words, GArray *pushed, bool packs) {
    if (!token_is(words, 0, "pragma") || !token_is(words, 1, "pack"))
        return packs;
    if (token_is(words, 3, "pop")) {
        packs = pushed->len && g_array_index(pushed, bool, pushed->len - 1);
        g_array_set_size(pushed, pushed->len - (pushed->len > 0));
        return packs;
    }
    if (!token_is(words, 3, "push"))
        return !token_is(words, 3, ")");
    g_array_append_val(pushed, packs);
    return packs || token_is(words, 4, ",");
}

bool pragma_packs(const struct tokens *tokens, int32_t token) {
    g_autoptr(GArray) pushed = g_array_new(false, false, sizeof(bool));
    bool packs = false;
    for (int32_t at = 0; at < token; at++) {
        const struct token *line = token_at(tokens, at);
        if (line->kind != TOKEN_DIRECTIVE)
            continue;
        SCOPED(tokens)
        words = tokens_new(tokens->text + line->start + 1, line->end - line->start - 1, LANGUAGE_C);
        packs = obey(words, pushed, packs);
    }
    return packs;
}
