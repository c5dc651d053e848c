#pragma once
#include "analyzer/tables/tables.h"

/* Fills the profile's frames, once its fields are complete. */
void frames_write(struct tables *tables, const struct sample_filter *filter);
