/* Builds a changed copy of a source from left to right, in the source's own style of white space.
 */
#pragma once
#include "rewrite/lexer/tokens.h"

struct splice {
    const struct tokens *tokens;
    GString *text;
    uint32_t taken; /* the source up to here is copied or dropped */
    const char *newline;
};

struct splice splice_begin(const struct tokens *tokens);
/* Copies the source up to `start`, and drops it from there to `end`. Then append to `text`. */
void splice_cut(struct splice *splice, uint32_t start, uint32_t end);
void splice_quote(struct splice *splice, uint32_t start, uint32_t end);
/* Starts a line with the indentation that the source has at `like`. */
void splice_new_line(struct splice *splice, uint32_t like);
GString *splice_end(struct splice *splice);

/* Whether only blanks lie between the offset and the start, or the end, of its line. */
bool starts_line(const struct tokens *tokens, uint32_t offset);
bool ends_line(const struct tokens *tokens, uint32_t offset);
