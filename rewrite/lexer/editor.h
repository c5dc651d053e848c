/* Changes a layout in source text, and keeps its comments and formatting. Where it cannot be sure
 * of the result it refuses, and the error says why. */
#pragma once
#include "rewrite/lexer/definition.h"

struct edit_options {
    bool is_header;    /* a C header may be included from C++, which has no _Alignas */
    bool may_be_stale; /* the file is newer than the program */
};

struct layout_change {
    const struct type *type;
    const int32_t *order;   /* each of the type's members once, in the new order */
    const uint32_t *aligns; /* by member: the alignment to ask for, or 0 */
    uint32_t align;         /* the same for the whole struct */
};

bool layout_change_moves(const struct layout_change *change);

/* These return the new text. */
GString *edit_struct(const struct tokens *tokens, const struct layout_change *change,
                     struct edit_options options, GError **error);
GString *edit_variable_alignment(const struct tokens *tokens, const char *name, uint32_t line,
                                 uint32_t align, struct edit_options options, GError **error);
