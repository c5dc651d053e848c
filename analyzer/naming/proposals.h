/* Every type that the hints about an affine expression's symbols offer for an address. */
#pragma once
#include "analyzer/naming/candidates.h"

enum { PROPOSALS_MAX = 24 };

/* A candidate before its type has been walked. */
struct proposal {
    const struct data_type *root;
    struct displacement where;
    bool is_variable;
    struct variable variable;
    enum standing standing;
};

struct proposals {
    const struct flow_query *query;
    const struct affine *address;
    int64_t step;
    bool from_void; /* the address is made from a void pointer */
    int count;
    struct proposal items[PROPOSALS_MAX];
};

/* Fills the items, given the first three members. */
void proposals_gather(struct proposals *all);
struct displacement proposals_displacement(const struct proposals *all,
                                           const struct affine *offset);

/* For when no proposal fits: a guess from the variables in scope, where only one is possible. */
bool proposals_guess(const struct proposals *all, struct candidate *best);
