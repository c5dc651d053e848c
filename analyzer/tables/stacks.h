#pragma once
#include "analyzer/tables/tables.h"

/* Fills the profile's stacks, once its findings are known. `findings` is as in struct attributions.
 */
void stacks_write(struct tables *tables, struct modules *modules, GHashTable *findings,
                  const struct sample_filter *filter);
