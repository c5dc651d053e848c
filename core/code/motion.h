/* How a value changes from one turn of a loop to the next. */
#pragma once
#include "core/code/values.h"

/* The same on every turn. A load from a fixed address counts as fixed unless the loop stores there:
 * compilers repeat such loads for fear of aliases that seldom exist. */
bool motion_is_fixed(struct values *values, int32_t loop, const struct form *form);
/* What each turn adds, as a form of fixed atoms. False unless that is the same on every turn. */
bool motion_step(struct values *values, int32_t loop, const struct form *form, struct form *step);
/* Appends to `loads` (int32_t) the load atoms within the loop that the form is computed from,
 * through earlier turns too, but not the loads that their own addresses need. */
void motion_loads(struct values *values, int32_t loop, const struct form *form, GArray *loads);
