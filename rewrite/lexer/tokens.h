/* C, C++ or Rust source as tokens that point back into the text. Any bytes are accepted. */
#pragma once
#include "core/base/scoped.h"
#include "core/profile/types.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_OPEN_STRING, /* its quote is never closed */
    TOKEN_MARK,        /* one character, or "::" or "->" */
    TOKEN_DIRECTIVE,   /* a whole preprocessor line */
    TOKEN_COMMENT,
};

struct token {
    enum token_kind kind;
    uint32_t start, end;
    uint32_t line;
    int32_t partner; /* the matching bracket, or NONE */
};

struct tokens {
    const char *text;
    uint32_t size;
    enum language language;
    int32_t count;
    GArray *code, *comments;
};

/* Borrows the text, which must be under 2 GB. */
struct tokens *tokens_new(const char *text, size_t size, enum language language);
void tokens_free(struct tokens *tokens);
DEFINE_SCOPED(tokens, tokens_free)

/* Any index may be given: outside the text there is an empty TOKEN_END. */
const struct token *token_at(const struct tokens *tokens, int32_t index);
bool token_is(const struct tokens *tokens, int32_t index, const char *text);
/* `texts` are separated by spaces. */
bool token_among(const struct tokens *tokens, int32_t index, const char *texts);
bool token_is_word(const struct tokens *tokens, int32_t index);
char *token_text(const struct tokens *tokens, int32_t index);

/* The token after this one, or after the bracket that it opens. */
int32_t tokens_skip(const struct tokens *tokens, int32_t index);
/* The token after the template arguments that open here, or NONE if they are none. */
int32_t tokens_skip_angles(const struct tokens *tokens, int32_t index);
/* The first token from here on that is not part of an attribute or alignment specifier. */
int32_t tokens_skip_attributes(const struct tokens *tokens, int32_t index);
/* The index in `comments` of the first one that starts at or after the offset. */
uint32_t tokens_comment_from(const struct tokens *tokens, uint32_t offset);
