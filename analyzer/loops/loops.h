/* Describes the loops that the memory cost is in: what they use, in what order, and how much. */
#pragma once
#include "analyzer/tables/tables.h"

/* Fills the profile's loops. It needs the totals, and may add rows to the tables. */
void loops_find(struct tables *tables);
