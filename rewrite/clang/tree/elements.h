/* Which member each element of a list in braces, or of a constructor's list, initialises. */
#pragma once
#include "rewrite/clang/tree/tree.h"

struct element {
    const struct node *node, *value; /* they differ by a designator */
    const struct symbol *field;      /* NULL for an array's element or a base, and if unknown */
    bool is_designated;
    bool is_lost; /* it goes on from a designator that reached into a member */
};

/* Where a list leaves out inner braces, it gets an implicit list in their place. */
void add_missing_lists(struct program *program, struct node *list);

/* The caller frees the array. */
GArray *list_elements(const struct node *list);
GArray *constructor_elements(const struct node *constructor);
/* The expression that follows a field's declaration, or NULL. */
const struct node *default_initialiser(const struct node *field);

/* The variable or field that this expression's value is put in by its parent, or NULL. */
const struct symbol *destination_of(const struct node *value);
/* Each expression with that destination, and for a parameter each direct call's argument. NULL if
 * there is none. */
const GPtrArray *stores_of(const struct program *program, const struct symbol *symbol);
/* The one expression that a variable ever holds, or NULL. */
const struct node *only_value_of(const struct program *program, const struct symbol *symbol);
/* Whether it may change other than by those stores: by a step, or through its address. */
bool is_changed_otherwise(const struct symbol *symbol);
/* Whether a function is used other than by calling it. */
bool is_address_taken(const struct symbol *function);
