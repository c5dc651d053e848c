/* The user's source files: finding them from a profile, and reading them. */
#pragma once
#include "core/base/error.h"
#include "core/profile/profile.h"

enum { SOURCE_BYTES_MAX = 16 << 20 };

/* The real path of a file that the debug information names. If the project has moved, it is looked
 * for at the same place under the current folder. NULL if it is not there. */
char *source_find(const char *file, const char *build_folder);
/* Refuses what is not a regular file, or is too large. */
GBytes *source_read(const char *path, GError **error);
bool source_is_header(const char *path);

bool path_is_within(const char *path, const char *folder);
/* The path within the root, or `path` itself if it lies outside. */
const char *source_relative(const char *path, const char *root);
/* The real paths of C, C++ and Rust files under a folder, nearest first. Hidden folders and links
 * are left out. `*complete` tells whether the folder was small enough to list them all. */
GPtrArray *source_list(const char *root, bool *complete);

/* Whether the file was modified after the code that the fields' sites lie in was linked. */
bool source_is_newer(const char *path, const struct profile *profile, const struct change *change);
