/* Finds a pointer's type from the variables that the source has but the compiler dropped. */
#pragma once
#include "analyzer/naming/routine.h"

/* The one struct that a pointer in scope at the instruction points to and that holds `inner` just
 * once, at `offset`. NULL if there is none, or more than one. */
const struct data_type *enclosing_in_scope(struct routine *routine, int32_t instruction,
                                           const struct data_type *inner, uint64_t *offset);
/* Likewise, the one struct whose size is a loop's step. */
const struct data_type *element_in_scope(struct routine *routine, int32_t instruction,
                                         uint64_t step);
