/* The changes that leave every struct's members as they are, and edit variables and their uses. */
#pragma once
#include "core/profile/profile.h"
#include "rewrite/clang/edits/style.h"

void apply_to_accesses(const struct program *program, const struct profile *profile,
                       const struct change *change, struct patch *patch);

struct task {
    const struct program *program;
    const struct profile *profile;
    const struct change *change;
    struct edits *edits;
};

void pad_variables(const struct task *task);
void lengthen_pitch(const struct task *task);
void add_prefetch(const struct task *task);
void advise_huge_pages(const struct task *task);
void keep_freed_memory(const struct task *task);

/* The variable or member that a field of the profile is, or lies behind. Refuses if there is none.
 */
const struct symbol *symbol_of_field(const struct task *task, const struct field *field);
/* Whether the node's lines include this one. */
bool covers_line(const struct node *node, struct source_line line);
/* The symbol, and each variable, field and parameter that its value is copied to or from. */
GPtrArray *aliases_of(const struct task *task, const struct symbol *symbol);
/* Whether a use of one of them only copies its value to another, stores in it, or tests it. */
bool is_plain_pointer_use(const struct node *use, const GPtrArray *aliases);
/* The subscript that the use is the array of, or NULL. */
const struct node *subscript_of(const struct node *use);
/* Refuses if the layout of the struct that has the field is relied on. */
void check_owner_may_grow(const struct task *task, const struct symbol *field);
