#include "rewrite/files/tokens.h"

/* Keeps a file of one huge line from taking quadratic time. */
enum { LOOK_BACK = 4096 };

struct tokens *tokens_new(const char *text, size_t size) {
    struct tokens *tokens = g_new(struct tokens, 1);
    *tokens = (struct tokens){.text = text,
                              .size = size,
                              .code = g_array_new(false, false, sizeof(struct token)),
                              .comments = g_array_new(false, false, sizeof(struct token)),
                              .open = g_array_new(false, false, sizeof(int32_t)),
                              .line = 1};
    return tokens;
}

static unsigned line_breaks(const struct tokens *tokens, uint32_t start, uint32_t end) {
    unsigned breaks = 0;
    for (; start < end; start++)
        breaks += tokens->text[start] == '\n';
    return breaks;
}

static void match_bracket(struct tokens *tokens, int32_t index) {
    struct token *code = (struct token *)(void *)tokens->code->data;
    char c = tokens->text[code[index].start];
    char opener = c == ')' ? '(' : c == ']' ? '[' : c == '}' ? '{' : '\0';
    if (c == '(' || c == '[' || c == '{')
        g_array_append_val(tokens->open, index);
    if (!opener || !tokens->open->len)
        return;
    int32_t last = g_array_index(tokens->open, int32_t, tokens->open->len - 1);
    if (tokens->text[code[last].start] == opener) {
        code[last].partner = index;
        code[index].partner = last;
        g_array_set_size(tokens->open, tokens->open->len - 1);
    }
}

void tokens_add(struct tokens *tokens, enum token_kind kind, uint32_t start, uint32_t end) {
    tokens->line += line_breaks(tokens, tokens->counted_to, start);
    tokens->counted_to = start;
    struct token token = {kind, start, end, tokens->line, NONE};
    g_array_append_val(kind == TOKEN_COMMENT ? tokens->comments : tokens->code, token);
    tokens->count = (int32_t)tokens->code->len;
    if (kind == TOKEN_MARK)
        match_bracket(tokens, tokens->count - 1);
}

void tokens_free(struct tokens *tokens) {
    g_array_unref(tokens->code);
    g_array_unref(tokens->comments);
    g_array_unref(tokens->open);
    g_free(tokens);
}

const struct token *token_at(const struct tokens *tokens, int32_t index) {
    static const struct token none = {.kind = TOKEN_END, .partner = NONE};
    return index >= 0 && index < tokens->count ? &g_array_index(tokens->code, struct token, index)
                                               : &none;
}

static bool is_among(const char *word, size_t size, const char *texts) {
    while (size && *texts) {
        size_t length = strcspn(texts, " ");
        if (length == size && memcmp(word, texts, size) == 0)
            return true;
        texts += length + (texts[length] == ' ');
    }
    return false;
}

bool word_among(const char *word, const char *texts) {
    return word && is_among(word, strlen(word), texts);
}

bool token_among(const struct tokens *tokens, int32_t index, const char *texts) {
    const struct token *token = token_at(tokens, index);
    return is_among(tokens->text + token->start, token->end - token->start, texts);
}

bool token_is(const struct tokens *tokens, int32_t index, const char *text) {
    const struct token *token = token_at(tokens, index);
    size_t length = token->end - token->start;
    return length && length == strlen(text) && !memcmp(tokens->text + token->start, text, length);
}

bool token_is_word(const struct tokens *tokens, int32_t index) {
    return token_at(tokens, index)->kind == TOKEN_WORD;
}

char *token_text(const struct tokens *tokens, int32_t index) {
    const struct token *token = token_at(tokens, index);
    return g_strndup(tokens->text + token->start, token->end - token->start);
}

static uint32_t first_from(const GArray *list, uint32_t offset) {
    uint32_t low = 0, high = list->len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (g_array_index(list, struct token, middle).start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int32_t tokens_from(const struct tokens *tokens, uint32_t offset) {
    return (int32_t)first_from(tokens->code, offset);
}

int32_t tokens_skip(const struct tokens *tokens, int32_t index) {
    return MAX(index, token_at(tokens, index)->partner) + 1;
}

static uint32_t line_start(const struct tokens *tokens, uint32_t offset) {
    uint32_t window = MIN(offset, LOOK_BACK);
    const char *feed = memrchr(tokens->text + offset - window, '\n', window);
    return feed ? (uint32_t)(feed + 1 - tokens->text) : offset - window;
}

static uint32_t column_of(const struct tokens *tokens, uint32_t offset) {
    enum { TAB = 8 };
    uint32_t column = 0;
    for (uint32_t at = line_start(tokens, offset); at < offset; at++)
        column += tokens->text[at] == '\t' ? TAB - column % TAB : 1;
    return column;
}

static const struct token *comment_at(const struct tokens *tokens, uint32_t index) {
    return &g_array_index(tokens->comments, struct token, index);
}

/* Takes the comments on the last line, and those that go on below in their column. */
static void take_trailing_comments(const struct tokens *tokens, struct passage *passage,
                                   uint32_t limit) {
    const struct token *previous = NULL;
    for (uint32_t i = first_from(tokens->comments, passage->end);
         i < tokens->comments->len && comment_at(tokens, i)->start < limit; i++) {
        const struct token *comment = comment_at(tokens, i);
        unsigned breaks = line_breaks(tokens, passage->end, comment->start);
        if (breaks > 1 || (breaks == 1 && (!previous || column_of(tokens, comment->start) !=
                                                            column_of(tokens, previous->start))))
            return;
        passage->end = comment->end;
        passage->ends_in_line_comment = tokens->text[comment->start + 1] == '/';
        previous = comment;
    }
}

static void take_leading_comments(const struct tokens *tokens, struct passage *passage,
                                  uint32_t limit) {
    for (uint32_t i = first_from(tokens->comments, passage->start);
         i > 0 && comment_at(tokens, i - 1)->start >= limit; i--) {
        const struct token *comment = comment_at(tokens, i - 1);
        if (!starts_line(tokens, comment->start) ||
            line_breaks(tokens, comment->end, passage->start) > 1)
            return;
        passage->start = comment->start;
    }
}

struct passage tokens_passage(const struct tokens *tokens, int32_t first, int32_t last,
                              uint32_t limit) {
    struct passage passage = {token_at(tokens, first)->start, token_at(tokens, last)->end, false};
    take_leading_comments(tokens, &passage, MAX(limit, token_at(tokens, first - 1)->end));
    take_trailing_comments(tokens, &passage,
                           last + 1 < tokens->count ? token_at(tokens, last + 1)->start
                                                    : tokens->size);
    return passage;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

bool starts_line(const struct tokens *tokens, uint32_t offset) {
    while (offset && is_blank(tokens->text[offset - 1]))
        offset--;
    return !offset || tokens->text[offset - 1] == '\n' ||
           (offset == 3 && memcmp(tokens->text, "\xef\xbb\xbf", 3) == 0);
}

bool ends_line(const struct tokens *tokens, uint32_t offset) {
    while (offset < tokens->size &&
           (is_blank(tokens->text[offset]) || tokens->text[offset] == '\r'))
        offset++;
    return offset == tokens->size || tokens->text[offset] == '\n';
}

char *indentation_at(const struct tokens *tokens, uint32_t offset) {
    uint32_t start = line_start(tokens, offset), end = start;
    while (end < offset && is_blank(tokens->text[end]))
        end++;
    return g_strndup(tokens->text + start, end - start);
}

const char *line_ending_of(const struct tokens *tokens) {
    const char *feed = memchr(tokens->text, '\n', tokens->size);
    return feed && feed > tokens->text && feed[-1] == '\r' ? "\r\n" : "\n";
}
