/* Tells from successive samples whether memory is visited by address, where the code cannot. */
#pragma once
#include "analyzer/tables/spread.h"

/* As `in_order` in struct stream, or NAN. `spread` is that of the entries. */
double succession_in_order(const struct cost_table *cost_table, const GPtrArray *entries,
                           const struct spread *spread);
