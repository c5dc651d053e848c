/* Profiles bundled workloads whose answers are known, to check a source on this machine. */
#pragma once
#include "probe/probe.h"

/* Prints a line on stdout for each check, and fails if any came out wrong. Of the options, only
 * the source, the transport and the frequency are used. */
bool self_test_run(const struct probe_options *options, GError **error);
