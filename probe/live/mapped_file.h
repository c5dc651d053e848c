/* Finds the very file that a process has mapped, though it may be deleted, replaced or in another
 * mount namespace. */
#pragma once
#include "probe/perf/parse.h"

#include <time.h>

/* `mmap` is the record of the mapping, and `path` its name without " (deleted)". A file that has
 * not changed since `unchanged_since` is trusted by its name. Returns -1 if it is out of reach. */
int mapped_file_open(const struct perf_item *mmap, const char *path, time_t unchanged_since);
/* A copy of the vDSO, which is the same in every 64-bit process. */
int mapped_file_vdso(void);
/* Whether `path` leads to this file from here. */
bool mapped_file_is_at(int fd, const char *path);
