/* Looks up one type of a binary, with no run. */
#pragma once
#include "core/profile/profile.h"

/* A profile that holds just that type. `name` may be a tag, with or without its keyword, or a
 * typedef, and may leave out its namespaces if no other type has the same last part. */
struct profile *layout_find(const char *path, const char *name, const char *const *debug_dirs,
                            GError **error);
