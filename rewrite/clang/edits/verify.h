/* Has libclang read the edited source, and holds the layout that it finds against the goal. */
#pragma once
#include "rewrite/clang/edits/arrangement.h"
#include "rewrite/clang/edits/edits.h"

struct layout_goal {
    const struct pins *pins;
    const struct arrangement *arrangement;
    const struct type *type;
    const int32_t *fields;                  /* by the type's member: the target's */
    const struct proposed_struct *proposed; /* NULL where the edits depart from it on purpose */
};

/* Fills in the patch, or else leaves it as it was and returns the refusal. `goal` may be NULL. */
const char *verify_edits(struct edits *edits, const struct layout_goal *goal, struct patch *patch);
