/* The affine expressions that an address may really have, once each merge of paths in it is opened.
 */
#pragma once
#include "core/code/values.h"

enum { VARIANTS_MAX = 40 };

struct variants {
    int count;
    struct affine expressions[VARIANTS_MAX]; /* the first is the address itself */
    bool opened[VARIANTS_MAX]; /* it has a merge, whose inputs are among the later ones */
    int64_t step;           /* they may differ from it by any multiple of this; 0 if by nothing */
    bool moves_by_unknowns; /* and not by constants alone */
};

void variants_find(struct values *values, const struct affine *address, struct variants *variants);
