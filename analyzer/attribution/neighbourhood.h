/* Names the samples whose address lies inside an array that other samples have typed. */
#pragma once
#include "analyzer/attribution/cost_table.h"

void neighbourhood_name(struct cost_table *cost_table);
