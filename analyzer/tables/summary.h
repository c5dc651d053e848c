/* The profile's totals, its unnamed cost, and what its reader should be warned of. */
#pragma once
#include "analyzer/tables/tables.h"

void summary_write(struct tables *tables, const struct sample_filter *filter);
/* The nanoseconds of the run that the profile covers. */
struct range summary_span(const struct cost_table *cost_table, const struct sample_filter *filter);
