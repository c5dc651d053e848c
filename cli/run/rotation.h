/* Records one run into a series of files, of which only the newest stay. Each is a whole recording
 * with its own profile, and starts where the one before it ends. */
#pragma once
#include "core/base/error.h"
#include "probe/probe.h"

struct rotation_options {
    const char *path; /* each file's name is this and its start */
    double seconds;
    unsigned keep;
};

/* Fills `outcome` on failure too. */
bool rotation_run(const struct probe_options *options, struct rotation_options rotation,
                  struct probe_outcome *outcome, GError **error);
