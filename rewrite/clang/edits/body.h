/* The text of a struct's definition, as the statements that declare its members. */
#pragma once
#include "rewrite/clang/edits/arrangement.h"
#include "rewrite/clang/edits/edits.h"

enum visibility { VISIBILITY_PUBLIC, VISIBILITY_PROTECTED, VISIBILITY_PRIVATE };

struct statement {
    int32_t first, last; /* tokens */
    struct passage passage;
    int32_t member, count; /* the members that it declares; there may be none */
    enum visibility visibility;
    bool is_label;
    bool has_directive; /* so it needs lines of its own */
};

struct body {
    const struct target *target;
    struct file *source;
    int32_t keyword, open, close;
    enum visibility visibility; /* at its start */
    GArray *statements;
};

struct body *body_read(const struct target *target, GError **error);
void body_free(struct body *body);
DEFINE_SCOPED(body, body_free)

/* Adds what the text demands: a macro's members stay together, and a name precedes its use. */
void body_pin(const struct body *body, struct pins *pins);
/* The comma or semicolon after a member's declarator; NONE if the statement cannot be parted. */
int32_t body_declarator_end(const struct body *body, const struct statement *statement,
                            int32_t member);

/* That of its members. */
const char *body_indentation(const struct body *body);
/* Leaves the members of the first struct, in their new order. `addition`, unless NULL, follows. */
void body_write(const struct body *body, const struct arrangement *arrangement,
                const char *addition, struct edits *edits);
/* The members of another struct, each on a new line that starts with `blanks`. */
const char *body_members(const struct body *body, const struct arrangement *arrangement,
                         uint32_t part, const char *blanks, struct edits *edits);
