/* Turns the locations of a function's variables into hints about its values. */
#pragma once
#include "analyzer/naming/routine.h"

void variables_collect(struct routine *routine);
/* For an entry without locations: the parameters are where the calling convention puts them. */
void variables_assume_parameters(struct routine *routine);
