/* Finds a pointer's type from the variables and casts that the source has but the compiler dropped.
 */
#pragma once
#include "analyzer/naming/routine.h"

/* The structs of the routine's unit whose first member or base is `head`. The caller frees the
 * array. */
GPtrArray *structs_beginning_with(struct routine *routine, const struct data_type *head);

/* Each looks among the structs that such variables in scope at the instruction point to, and
 * returns NULL unless just one will do. */

/* The one that holds `inner` just once, at `offset`. */
const struct data_type *enclosing_in_scope(struct routine *routine, int32_t instruction,
                                           const struct data_type *inner, uint64_t *offset);
/* The one of that size, or with 0 the only one. */
const struct data_type *dropped_in_scope(struct routine *routine, int32_t instruction,
                                         uint64_t size);
