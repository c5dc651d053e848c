/* Records a target into a file and analyses it, for every command that profiles something. */
#pragma once
#include "core/profile/profile.h"
#include "probe/probe.h"

/* Returns the profile, which the file then holds too. A recording already at `path` is moved aside
 * before the run. With a NULL `path`, nothing is written. Notices go to stderr unless the options'
 * listener takes them; its other callbacks are not used. Fills `outcome` on failure too. */
struct profile *recorder_run(const struct probe_options *options, const char *path,
                             struct probe_outcome *outcome, GError **error);

/* Prints the error, and returns the exit status: a shell's for a program that cannot run. */
int recorder_fail(const GError *error, const struct probe_outcome *outcome);
