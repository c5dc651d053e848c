/* Finds who held a pointer, when the compiler dropped the variable or took the struct apart. */
#pragma once
#include "analyzer/naming/flow.h"

/* For the definition of a new block or of an argument that nothing else gives a type. It sets
 * `pointer` if, of all the pointers that the source has there and the code lacks, just one fits
 * every access through it. */
void dropped_holder(const struct flow_query *query, const struct hint *definition,
                    struct pointer *pointer);
