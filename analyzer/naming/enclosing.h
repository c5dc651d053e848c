/* Finds a pointer's type from the variables that the source has but the compiler dropped. */
#pragma once
#include "analyzer/naming/routine.h"

/* Each looks among the structs that such variables in scope at the instruction point to, and
 * returns NULL unless just one will do. */

/* The one that holds `inner` just once, at `offset`. */
const struct data_type *enclosing_in_scope(struct routine *routine, int32_t instruction,
                                           const struct data_type *inner, uint64_t *offset);
/* The one of that size, or with 0 the only one. */
const struct data_type *dropped_in_scope(struct routine *routine, int32_t instruction,
                                         uint64_t size);
