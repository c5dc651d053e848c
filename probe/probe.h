/* Runs or attaches to a target with the best source there is, and tells a sink what it sees. */
#pragma once
#include "probe/target/options.h"

/* Refuses bad options with ERROR_USAGE, as probe_run would. */
bool probe_check(const struct probe_options *options, GError **error);

/* Returns when the target has exited or the run was ended. Fills `outcome` on failure too. */
bool probe_run(const struct probe_options *options, struct record_sink sink,
               struct probe_outcome *outcome, GError **error);

/* The status that a shell would give for the target: 128 plus a fatal signal, 127 for a missing
 * program, and 0 for an attach or a terminated target. */
int probe_exit_status(const struct probe_outcome *outcome);
