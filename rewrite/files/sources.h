/* The user's source files: finding them from a profile, and reading them. */
#pragma once
#include "core/base/error.h"
#include "core/profile/profile.h"

enum { SOURCE_BYTES_MAX = 16 << 20 };

/* The real path of a file that the debug information names, or NULL. See source_search, which this
 * calls with no clues. */
char *source_find(const char *file, const char *build_folder);

/* What helps to find a file that is not where the debug information says. Each may be NULL. */
struct source_clues {
    const char *near;     /* a folder that is probably in the project, as the binary's is */
    const char *mentions; /* a name that the file has in it */
};

/* If the project has moved, or a prefix map has renamed its folders, the file is the one whose path
 * ends most like the recorded one, under the current folder, the build folder, `near`, or one above
 * them. It fails if two fit equally well. */
char *source_search(const char *file, const char *build_folder, struct source_clues clues,
                    GError **error);
/* The absolute paths that a recorded one may stand for, likeliest first. A prefix map can leave it
 * relative to the build folder or to a top folder that has no name, which gets a made-up one. */
char **source_spellings(const char *file, const char *build_folder);
/* Refuses what is not a regular file, or is too large. */
GBytes *source_read(const char *path, GError **error);
bool source_is_header(const char *path);

/* The path that a profile spells with escapes such as \xe9. */
char *path_from_text(const char *text);
/* The path that a program running in the folder means by a name. */
char *path_from(const char *folder, const char *name);
const char *path_base(const char *path);
bool path_has_entry(const char *folder, const char *name);
/* How many bytes two paths share at their start, up to and with a slash. */
size_t path_shared_length(const char *a, const char *b);
/* As a home folder, /opt and /tmp do. */
bool path_holds_many_projects(const char *folder);
/* Adds a real folder and those above it that may be one project's, unless the list has them. */
void path_add_upwards(GPtrArray *folders, const char *folder);
bool path_is_within(const char *path, const char *folder);
/* The path within the root, or `path` itself if it lies outside. */
const char *source_relative(const char *path, const char *root);
/* The real paths of C, C++ and Rust files under a folder, nearest first. Hidden folders and links
 * are left out. `*complete` tells whether the folder was small enough to list them all. */
GPtrArray *source_list(const char *root, bool *complete);

/* Whether the file was modified after the code that the fields' sites lie in was linked. */
bool source_is_newer(const char *path, const struct profile *profile, const struct change *change);
