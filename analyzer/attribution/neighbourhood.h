/* Names the samples whose address lies inside an array that other samples have typed. */
#pragma once
#include "analyzer/attribution/ledger.h"

void neighbourhood_name(struct ledger *ledger);
