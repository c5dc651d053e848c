/* Adds to a block of the target's code the stores that write its accesses to the trace. */
#pragma once
#include "probe/sources/sim/model/model.h"
#include "probe/sources/sim/tool/valgrind.h"

IRSB *instrument_block(struct sim_machine *machine, const IRSB *block);
