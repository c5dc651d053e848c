/* A `for` that counts up to a bound. */
#pragma once
#include "rewrite/clang/tree/tree.h"

struct counted_loop {
    const struct symbol *counter;
    const struct node *start, *bound; /* it runs while counter < bound; `start` may be NULL */
    int64_t step;
};

/* False unless only its own step changes the counter, and nothing in it changes the bound. */
bool loop_is_counted(const struct program *program, const struct node *loop,
                     struct counted_loop *counted);
/* Whether nothing within the scope can change the expression's value, save by way of a pointer. */
bool is_invariant(const struct program *program, const struct node *node, const struct node *scope);
