/* Reads a perf.data from `perf mem record`, `perf c2c record` or `perf record -e cpu-clock`. */
#pragma once
#include "core/recording/recording.h"
#include "probe/import/file.h"

/* `debug_dirs` is a NULL-terminated list of more folders to find binaries in, or NULL. */
struct recording *perf_import(const char *path, const char *const *debug_dirs, bool keep_arguments,
                              GError **error);
