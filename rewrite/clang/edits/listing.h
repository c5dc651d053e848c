/* The text of a list that fills the target, element by element. */
#pragma once
#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/uses/target.h"

struct entry {
    struct element element;
    int32_t member;      /* NONE for a base */
    int32_t count;       /* a macro may give several members their values */
    int32_t first, last; /* tokens */
};

struct listing {
    struct file *source;
    /* Its braces. Where they are left out, or lie in a macro that takes the values as arguments,
     * these are the tokens before and after the values. */
    int32_t open, close;
    bool has_braces;
    GArray *entries;
};

/* NULL if the text does not show the elements, or is not the project's. */
struct listing *listing_of(const struct target *target, const struct node *list);
void listing_free(struct listing *listing);
DEFINE_SCOPED(listing, listing_free)

/* Whether it is zero for every member, in any order. */
bool list_is_all_zero(const struct node *list);
