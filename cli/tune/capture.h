/* Learns each file's compiler flags by watching the user's build. */
#pragma once
#include "cli/tune/subject.h"
#include "core/profile/profile.h"

/* Runs the build while the files that the profile's modules were compiled from seem new, and
 * returns what it compiled: struct unit. The binaries are then new ones. NULL without an error if
 * compile_commands.json covers those files, no advice is about this project, or no compiler was
 * seen, as where ptrace is not allowed. */
GArray *capture_units(const struct subject *subject, const struct profile *profile, GError **error);
