/* The profile's allocations, and their totals. */
#pragma once
#include "analyzer/tables/tables.h"

/* `run` is the whole run's weight. */
void allocations_write(struct tables *tables, double run);
