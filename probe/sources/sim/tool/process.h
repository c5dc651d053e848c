/* Follows the target's threads, system calls and mappings, and drives the model from them. */
#pragma once
#include "probe/sources/sim/model/model.h"

/* Registers with the core. Call it before the options are read. */
void process_track(void);
struct sim_machine *process_start(const struct geometry *geometry);
/* Sends all that has been counted, for the last time. */
void process_finish(void);
