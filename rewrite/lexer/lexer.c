#include "rewrite/lexer/lexer.h"

struct lexer {
    const char *text;
    uint32_t size, at;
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

static bool is_word_byte(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static bool accept_comment(struct lexer *lexer) {
    if (accept(lexer, "//")) {
        while (lexer->at < lexer->size && peek(lexer, 0) != '\n' && !looking_at(lexer, "\r\n"))
            lexer->at++;
        return true;
    }
    if (!accept(lexer, "/*"))
        return false;
    for (uint32_t depth = 1; depth && lexer->at < lexer->size;) {
        if (accept(lexer, "*/"))
            depth--;
        else if (accept(lexer, "/*"))
            depth++;
        else
            lexer->at++;
    }
    return true;
}

static void scan_quoted(struct lexer *lexer) {
    char quote = lexer->text[lexer->at++];
    for (char c = '\0'; c != quote && lexer->at < lexer->size;) {
        c = lexer->text[lexer->at++];
        lexer->at += c == '\\' && lexer->at < lexer->size;
    }
}

/* After a word: r#"..."#. */
static bool accept_raw_string(struct lexer *lexer, uint32_t word) {
    enum { HASHES_MAX = 255, PREFIX_MAX = 2 };
    const char *rest = lexer->text + lexer->at;
    int hashes = 0;
    while (hashes < HASHES_MAX && peek(lexer, hashes) == '#')
        hashes++;
    if (rest[-1] != 'r' || lexer->at - word > PREFIX_MAX || !strchr("rbc", lexer->text[word]) ||
        peek(lexer, hashes) != '"')
        return false;
    g_autofree char *closer = g_strdup_printf("\"%.*s", hashes, rest);
    lexer->at += hashes + 1;
    while (lexer->at < lexer->size && !accept(lexer, closer))
        lexer->at++;
    return true;
}

static enum token_kind scan_token(struct lexer *lexer) {
    uint32_t start = lexer->at;
    char c = peek(lexer, 0);
    bool is_lifetime =
        (g_ascii_isalpha(peek(lexer, 1)) || peek(lexer, 1) == '_') && peek(lexer, 2) != '\'';
    if (accept_comment(lexer))
        return TOKEN_COMMENT;
    if (c == '"' || (c == '\'' && !is_lifetime)) {
        scan_quoted(lexer);
        return TOKEN_LITERAL;
    }
    if (is_word_byte(c)) {
        while (is_word_byte(peek(lexer, 0)))
            lexer->at++;
        return g_ascii_isdigit(c) || accept_raw_string(lexer, start) ? TOKEN_LITERAL : TOKEN_WORD;
    }
    if (!accept(lexer, "::") && !accept(lexer, "->"))
        lexer->at++;
    return TOKEN_MARK;
}

struct tokens *rust_tokens(GBytes *text) {
    struct lexer lexer = {g_bytes_get_data(text, NULL) ?: "", g_bytes_get_size(text), 0};
    struct tokens *tokens = tokens_new(lexer.text, lexer.size);
    accept(&lexer, "\xef\xbb\xbf");
    while (lexer.at < lexer.size) {
        uint32_t start = lexer.at;
        if (g_ascii_isspace(peek(&lexer, 0))) {
            lexer.at++;
            continue;
        }
        enum token_kind kind = scan_token(&lexer);
        tokens_add(tokens, kind, start, lexer.at);
    }
    return tokens;
}
