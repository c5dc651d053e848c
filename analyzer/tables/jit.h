/* What the profile can say of JIT code: the names of its functions. */
#pragma once
#include "analyzer/tables/tables.h"

/* Gives the rows of sites in JIT code their functions. */
void jit_name_sites(struct tables *tables);
/* The end of a sentence about the time in JIT code: where most went, or how to find out. The
 * caller frees it. */
char *jit_describe_time(const struct cost_table *cost_table);
