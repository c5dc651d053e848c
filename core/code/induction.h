/* Induction-variable analysis: how a value changes from one iteration to the next. */
#pragma once
#include "core/code/values.h"

/* Whether it is loop-invariant. A load from an invariant address counts as invariant unless the
 * loop stores there: compilers repeat such loads for fear of aliases that seldom exist. */
bool induction_is_invariant(struct values *values, int32_t loop, const struct affine *affine);
/* What each iteration adds, as an affine expression of invariant symbols. False unless that is the
 * same on every iteration. */
bool induction_step(struct values *values, int32_t loop, const struct affine *affine,
                    struct affine *step);
/* If the block can leave the loop: the difference that its test compares with zero. */
bool induction_exit_gap(struct values *values, int32_t loop, const struct block *block,
                        struct affine *gap);
/* Appends to `loads` (int32_t) the load symbols within the loop that the affine expression is
 * computed from, through earlier iterations too, but not the loads that their own addresses need.
 */
void induction_loads(struct values *values, int32_t loop, const struct affine *affine,
                     GArray *loads);
