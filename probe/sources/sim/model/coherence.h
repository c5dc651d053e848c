/* Keeps the cores' private caches coherent, and finds the lines that keep changing hands. */
#pragma once
#include "probe/sources/sim/model/machine.h"

/* Call it before the machine gets its second thread. */
void sim_coherence_start(struct sim_machine *machine);
/* For an access of the running thread that missed L1 or found its slot closed. Opens the slot as
 * far as it may be, and returns whether the line had to be taken from another core. */
bool sim_coherence_access(struct sim_machine *machine, const struct sim_site *site,
                          uint64_t address, struct sim_slot *slot);
