#pragma once
#include "analyzer/tables/tables.h"

/* Fills the profile's timeline, once its fields are complete. */
void timeline_write(struct tables *tables, const struct sample_filter *filter);
