#include "rewrite/lexer/tokens.h"

struct lexer {
    const char *text;
    uint32_t size, at;
    bool rust;
};

static char peek(const struct lexer *lexer, uint32_t ahead) {
    return lexer->at + ahead < lexer->size ? lexer->text[lexer->at + ahead] : '\0';
}

static bool looking_at(const struct lexer *lexer, const char *text) {
    size_t length = strlen(text);
    return lexer->size - lexer->at >= length && memcmp(lexer->text + lexer->at, text, length) == 0;
}

static bool accept(struct lexer *lexer, const char *text) {
    bool found = looking_at(lexer, text);
    lexer->at += found ? strlen(text) : 0;
    return found;
}

static bool accept_splice(struct lexer *lexer) {
    return !lexer->rust && (accept(lexer, "\\\n") || accept(lexer, "\\\r\n"));
}

static bool at_line_end(const struct lexer *lexer) {
    return lexer->at == lexer->size || peek(lexer, 0) == '\n' || looking_at(lexer, "\r\n");
}

static bool is_word_byte(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static bool accept_comment(struct lexer *lexer) {
    if (accept(lexer, "//")) {
        while (!at_line_end(lexer))
            if (!accept_splice(lexer))
                lexer->at++;
        return true;
    }
    if (!accept(lexer, "/*"))
        return false;
    for (uint32_t depth = 1; depth && lexer->at < lexer->size;) {
        if (accept(lexer, "*/"))
            depth--;
        else if (lexer->rust && accept(lexer, "/*"))
            depth++;
        else
            lexer->at++;
    }
    return true;
}

/* An apostrophe in the text of an #error or under #if 0 opens nothing beyond its line. */
static bool scan_quoted(struct lexer *lexer) {
    char quote = lexer->text[lexer->at++];
    while (lexer->at < lexer->size && (lexer->rust || !at_line_end(lexer))) {
        if (accept_splice(lexer))
            continue;
        char c = lexer->text[lexer->at++];
        if (c == quote)
            return true;
        if (c == '\\' && lexer->at < lexer->size)
            lexer->at++;
    }
    return false;
}

static void scan_directive(struct lexer *lexer) {
    while (!at_line_end(lexer)) {
        if (peek(lexer, 0) == '"')
            scan_quoted(lexer);
        else if (!accept_splice(lexer) && !accept_comment(lexer))
            lexer->at++;
    }
}

/* After a word: R"tag(...)tag" or r#"..."#. */
static bool accept_raw_string(struct lexer *lexer, uint32_t word) {
    enum { TAG_MAX = 16, PREFIX_MAX = 3 };
    const char *rest = lexer->text + lexer->at;
    if (rest[-1] != (lexer->rust ? 'r' : 'R') || lexer->at - word > PREFIX_MAX ||
        !strchr(lexer->rust ? "rbc" : "RLuU", lexer->text[word]))
        return false;
    uint32_t length = 0;
    g_autofree char *closer = NULL;
    if (lexer->rust) {
        while (length < TAG_MAX && peek(lexer, length) == '#')
            length++;
        if (peek(lexer, length) == '"')
            closer = g_strdup_printf("\"%.*s", length, rest);
    } else if (peek(lexer, 0) == '"') {
        while (length <= TAG_MAX && peek(lexer, length) && peek(lexer, length) != '(')
            length++;
        if (peek(lexer, length) == '(')
            closer = g_strdup_printf(")%.*s\"", length - 1, rest + 1);
    }
    if (!closer)
        return false;
    lexer->at += length + 1;
    while (lexer->at < lexer->size && !accept(lexer, closer))
        lexer->at++;
    return true;
}

static bool at_lifetime(const struct lexer *lexer) {
    return lexer->rust && (g_ascii_isalpha(peek(lexer, 1)) || peek(lexer, 1) == '_') &&
           peek(lexer, 2) != '\'';
}

static enum token_kind scan_token(struct lexer *lexer) {
    uint32_t start = lexer->at;
    char c = peek(lexer, 0);
    if (accept_comment(lexer))
        return TOKEN_COMMENT;
    if (c == '#' && !lexer->rust) {
        scan_directive(lexer);
        return TOKEN_DIRECTIVE;
    }
    if (c == '"' || (c == '\'' && !at_lifetime(lexer)))
        return scan_quoted(lexer) ? TOKEN_STRING : TOKEN_OPEN_STRING;
    if (g_ascii_isdigit(c)) {
        while (is_word_byte(peek(lexer, 0)) || peek(lexer, 0) == '.' ||
               (peek(lexer, 0) == '\'' && g_ascii_isxdigit(peek(lexer, 1))))
            lexer->at++;
        return TOKEN_NUMBER;
    }
    if (is_word_byte(c)) {
        while (is_word_byte(peek(lexer, 0)))
            lexer->at++;
        return accept_raw_string(lexer, start) ? TOKEN_STRING : TOKEN_WORD;
    }
    if (!accept(lexer, "::") && !accept(lexer, "->"))
        lexer->at++;
    return TOKEN_MARK;
}

static void match_brackets(struct tokens *tokens) {
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(int32_t));
    struct token *code = (struct token *)(void *)tokens->code->data;
    for (int32_t i = 0; i < tokens->count; i++) {
        char c = code[i].kind == TOKEN_MARK ? tokens->text[code[i].start] : '\0';
        char opener = c == ')' ? '(' : c == ']' ? '[' : c == '}' ? '{' : '\0';
        if (c == '(' || c == '[' || c == '{')
            g_array_append_val(open, i);
        if (!opener || !open->len)
            continue;
        int32_t last = g_array_index(open, int32_t, open->len - 1);
        if (tokens->text[code[last].start] == opener) {
            code[last].partner = i;
            code[i].partner = last;
            g_array_set_size(open, open->len - 1);
        }
    }
}

struct tokens *tokens_new(const char *text, size_t size, enum language language) {
    struct tokens *tokens = g_new(struct tokens, 1);
    *tokens = (struct tokens){.text = text,
                              .size = size,
                              .language = language,
                              .code = g_array_new(false, false, sizeof(struct token)),
                              .comments = g_array_new(false, false, sizeof(struct token))};
    struct lexer lexer = {.text = text, .size = size, .rust = language == LANGUAGE_RUST};
    accept(&lexer, "\xef\xbb\xbf");
    for (uint32_t line = 1; lexer.at < size;) {
        uint32_t start = lexer.at;
        if (g_ascii_isspace(peek(&lexer, 0))) {
            lexer.at++;
        } else if (!accept_splice(&lexer)) {
            enum token_kind kind = scan_token(&lexer);
            struct token token = {kind, start, lexer.at, line, NONE};
            g_array_append_val(kind == TOKEN_COMMENT ? tokens->comments : tokens->code, token);
        }
        for (; start < lexer.at; start++)
            line += text[start] == '\n';
    }
    tokens->count = tokens->code->len;
    match_brackets(tokens);
    return tokens;
}

void tokens_free(struct tokens *tokens) {
    g_array_unref(tokens->code);
    g_array_unref(tokens->comments);
    g_free(tokens);
}

const struct token *token_at(const struct tokens *tokens, int32_t index) {
    static const struct token none = {.kind = TOKEN_END, .partner = NONE};
    return index >= 0 && index < tokens->count ? &g_array_index(tokens->code, struct token, index)
                                               : &none;
}

static bool spells(const struct tokens *tokens, int32_t index, const char *text, size_t length) {
    const struct token *token = token_at(tokens, index);
    return length && token->end - token->start == length &&
           memcmp(tokens->text + token->start, text, length) == 0;
}

bool token_is(const struct tokens *tokens, int32_t index, const char *text) {
    return spells(tokens, index, text, strlen(text));
}

bool token_among(const struct tokens *tokens, int32_t index, const char *texts) {
    while (*texts) {
        size_t length = strcspn(texts, " ");
        if (spells(tokens, index, texts, length))
            return true;
        texts += length + (texts[length] == ' ');
    }
    return false;
}

bool token_is_word(const struct tokens *tokens, int32_t index) {
    return token_at(tokens, index)->kind == TOKEN_WORD;
}

char *token_text(const struct tokens *tokens, int32_t index) {
    const struct token *token = token_at(tokens, index);
    return g_strndup(tokens->text + token->start, token->end - token->start);
}

int32_t tokens_skip(const struct tokens *tokens, int32_t index) {
    return MAX(index, token_at(tokens, index)->partner) + 1;
}

int32_t tokens_skip_angles(const struct tokens *tokens, int32_t index) {
    enum { ARGUMENT_TOKENS_MAX = 256 }; /* keeps a file full of '<' from taking quadratic time */
    if (tokens->language == LANGUAGE_C || !token_is(tokens, index, "<"))
        return NONE;
    for (int depth = 0, steps = 0; steps < ARGUMENT_TOKENS_MAX; steps++) {
        if (index >= tokens->count || token_among(tokens, index, "; { } ) ]"))
            break;
        depth += token_is(tokens, index, "<") - token_is(tokens, index, ">");
        index = tokens_skip(tokens, index);
        if (depth == 0)
            return index;
    }
    return NONE;
}

int32_t tokens_skip_attributes(const struct tokens *tokens, int32_t index) {
    for (;;) {
        if ((token_among(tokens, index, "__attribute__ __attribute __declspec alignas _Alignas") &&
             token_is(tokens, index + 1, "(")) ||
            (token_is(tokens, index, "#") && token_is(tokens, index + 1, "[")))
            index = tokens_skip(tokens, index + 1);
        else if (tokens->language != LANGUAGE_RUST && token_is(tokens, index, "[") &&
                 token_is(tokens, index + 1, "["))
            index = tokens_skip(tokens, index);
        else
            return index;
    }
}

uint32_t tokens_comment_from(const struct tokens *tokens, uint32_t offset) {
    uint32_t low = 0, high = tokens->comments->len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (g_array_index(tokens->comments, struct token, middle).start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
