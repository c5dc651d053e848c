/* Writes a profile for pprof, Parca and Pyroscope. A stack is type, field, then function and line.
 */
#pragma once
#include "core/profile/profile.h"

/* Refuses a path that holds anything but an empty file or a profile that dodprof wrote. */
bool pprof_check_output(const char *path, GError **error);
/* "-" is stdout. A file that passes that check is replaced whole, or not at all. */
bool pprof_write(const struct profile *profile, const char *path, GError **error);
