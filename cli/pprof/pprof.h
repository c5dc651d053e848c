/* Writes a profile for pprof, Parca and Pyroscope. A stack is type, field, then function and line.
 */
#pragma once
#include "core/profile/profile.h"

/* "-" is stdout. A file at the path is replaced whole; a link or a device there is refused. */
bool pprof_write(const struct profile *profile, const char *path, GError **error);
