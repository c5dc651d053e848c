#include "rewrite/lexer/splice.h"

struct splice splice_begin(const struct tokens *tokens) {
    const char *feed = memchr(tokens->text, '\n', tokens->size);
    bool crlf = feed && feed > tokens->text && feed[-1] == '\r';
    return (struct splice){tokens, g_string_sized_new(tokens->size), 0, crlf ? "\r\n" : "\n"};
}

void splice_quote(struct splice *splice, uint32_t start, uint32_t end) {
    g_assert(start <= end && end <= splice->tokens->size);
    g_string_append_len(splice->text, splice->tokens->text + start, end - start);
}

void splice_cut(struct splice *splice, uint32_t start, uint32_t end) {
    splice_quote(splice, splice->taken, start);
    splice->taken = end;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

void splice_new_line(struct splice *splice, uint32_t like) {
    enum { LOOK_BACK = 4096 }; /* keeps a file of one huge line from taking quadratic time */
    const char *text = splice->tokens->text;
    uint32_t window = MIN(like, LOOK_BACK);
    const char *feed = memrchr(text + like - window, '\n', window);
    uint32_t start = feed ? (uint32_t)(feed + 1 - text) : like, end = start;
    while (end < like && is_blank(text[end]))
        end++;
    g_string_append(splice->text, splice->newline);
    splice_quote(splice, start, end);
}

GString *splice_end(struct splice *splice) {
    splice_cut(splice, splice->tokens->size, splice->tokens->size);
    return g_steal_pointer(&splice->text);
}

bool starts_line(const struct tokens *tokens, uint32_t offset) {
    while (offset && is_blank(tokens->text[offset - 1]))
        offset--;
    return !offset || tokens->text[offset - 1] == '\n';
}

bool ends_line(const struct tokens *tokens, uint32_t offset) {
    while (offset < tokens->size &&
           (is_blank(tokens->text[offset]) || tokens->text[offset] == '\r'))
        offset++;
    return offset == tokens->size || tokens->text[offset] == '\n';
}
