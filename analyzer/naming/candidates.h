/* The types that one affine expression of an address may point into, and the choice among them. */
#pragma once
#include "analyzer/naming/flow.h"

/* How close the evidence stands to the access. */
enum standing {
    STANDING_ELSEWHERE, /* on another path, or later */
    STANDING_BEFORE,    /* on every path to it */
    STANDING_IN_SCOPE,
};

struct candidate {
    const struct data_type *root;
    struct displacement where;
    bool is_variable; /* the root is `variable` itself, and not one of an array */
    struct variable variable;
    enum standing standing;
    struct reading reading;
};

/* `step` is as in struct variants. */
bool candidate_find(const struct flow_query *query, const struct affine *address, int64_t step,
                    struct candidate *best);

/* Whether it names a member of one of the user's structs for certain. */
bool candidate_is_definite(const struct candidate *candidate);
/* Whether `outer` is a larger struct with the root of `inner` inside it. */
bool candidate_encloses(const struct candidate *outer, const struct candidate *inner);
bool candidate_agrees(const struct candidate *a, const struct candidate *b);
