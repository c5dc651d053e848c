/* Learns each file's compiler flags by watching the user's build. */
#pragma once
#include "cli/tune/subject.h"
#include "core/profile/profile.h"

/* Updates the times of the files that the profile's modules were compiled from, runs the build, and
 * returns what it compiled: struct unit. The binaries are then new ones. NULL without an error if
 * compile_commands.json covers those files, or the build cannot be traced. */
GArray *capture_units(const struct subject *subject, const struct profile *profile, GError **error);
