/* One thread runs at a time in the simulator, so a line is transferred once a quantum at most. For
 * the lines that keep doing so, this estimates how often they would if the threads ran at the same
 * time, and records who touched which bytes. */
#pragma once
#include "probe/sources/sim/model/machine.h"

struct sim_contended;

/* Adds the line to machine->contended, unless that is full. */
void sim_contention_watch(struct sim_machine *machine, uint64_t line);
/* Sees every access to a watched line. `taken` says that it really came from another core; the
 * result, that it did or would have. */
bool sim_contention_access(struct sim_machine *machine, struct sim_contended *contended,
                           const struct sim_site *site, uint64_t address, bool taken);
/* Stops watching the lines that have shown no contention for a while. Call it at every switch. */
void sim_contention_sweep(struct sim_machine *machine);
/* Call it before freeing a thread. */
void sim_contention_leave(struct sim_machine *machine, const struct sim_thread *thread);

void sim_contention_put_all(struct sim_machine *machine);
void sim_contention_drop_all(struct sim_machine *machine);
