/* Source text as tokens that point back into it. libclang or the Rust lexer supplies them. */
#pragma once
#include "core/base/list.h"
#include "core/base/scoped.h"

#include <stdbool.h>
#include <stdint.h>

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_LITERAL, TOKEN_MARK, TOKEN_COMMENT };

struct token {
    enum token_kind kind;
    uint32_t start, end;
    uint32_t line;
    int32_t partner; /* the matching bracket, or NONE */
};

struct tokens {
    const char *text;
    uint32_t size;
    int32_t count;
    GArray *code, *comments;
    GArray *open; /* brackets that wait for their partner */
    uint32_t line, counted_to;
};

/* Borrows the text, which must be under 2 GB. Add its tokens in order. */
struct tokens *tokens_new(const char *text, size_t size);
void tokens_add(struct tokens *tokens, enum token_kind kind, uint32_t start, uint32_t end);
void tokens_free(struct tokens *tokens);
DEFINE_SCOPED(tokens, tokens_free)

/* Any index may be given: outside the text there is an empty TOKEN_END. */
const struct token *token_at(const struct tokens *tokens, int32_t index);
bool token_is(const struct tokens *tokens, int32_t index, const char *text);
/* `texts` are separated by spaces. */
bool token_among(const struct tokens *tokens, int32_t index, const char *texts);
bool token_is_word(const struct tokens *tokens, int32_t index);
char *token_text(const struct tokens *tokens, int32_t index);
bool word_among(const char *word, const char *texts);

/* The first token that starts at or after the offset. */
int32_t tokens_from(const struct tokens *tokens, uint32_t offset);
/* The token after this one, or after the bracket that it opens. */
int32_t tokens_skip(const struct tokens *tokens, int32_t index);

/* A declaration with the comments that belong to it: those right above it and those beside it. */
struct passage {
    uint32_t start, end;
    bool ends_in_line_comment;
};
/* Comments before the offset `limit` are taken already. */
struct passage tokens_passage(const struct tokens *tokens, int32_t first, int32_t last,
                              uint32_t limit);

/* Whether only blanks lie between the offset and the start, or the end, of its line. */
bool starts_line(const struct tokens *tokens, uint32_t offset);
bool ends_line(const struct tokens *tokens, uint32_t offset);
/* The blanks that start the offset's line. The caller frees them. */
char *indentation_at(const struct tokens *tokens, uint32_t offset);
/* "\n" or "\r\n". */
const char *line_ending_of(const struct tokens *tokens);
