/* Turns the locations of a function's variables into hints about its values. */
#pragma once
#include "analyzer/naming/routine.h"

void variables_collect(struct routine *routine);
