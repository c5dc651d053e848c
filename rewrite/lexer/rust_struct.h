/* Finds and edits a Rust struct by its tokens. That is enough, since Rust names a field wherever it
 * uses one. */
#pragma once
#include "core/profile/change.h"
#include "rewrite/files/patch.h"
#include "rewrite/lexer/lexer.h"

struct rust_field {
    int32_t first, last, name; /* tokens; the first is that of its attributes, the last its comma */
    int32_t member;            /* NONE if it is not in the built type */
};

struct rust_struct {
    const struct tokens *tokens;
    const struct type *type;
    int32_t keyword;
    GArray *fields;
};

/* The type's name as its definition spells it. The caller frees it. */
char *rust_name(const struct type *type);
/* The only definition of that name. It borrows the tokens and the type. */
struct rust_struct *rust_struct_find(const struct tokens *tokens, const struct type *type,
                                     GError **error);
void rust_struct_free(struct rust_struct *found);
DEFINE_SCOPED(rust_struct, rust_struct_free)

/* Fails unless source and type have the same members. */
bool rust_struct_bind(struct rust_struct *found, GError **error);
/* For one that is bound: the new text. It adds the hazards, which it places in `name`. */
GString *rust_struct_edit(const struct rust_struct *found, const struct proposal *proposal,
                          const char *name, struct patch *patch, GError **error);
