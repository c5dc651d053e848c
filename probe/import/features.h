/* What a perf.data says about the machine and the run. Every part may be absent. */
#pragma once
#include "core/machine/geometry.h"
#include "probe/import/file.h"

/* From each user file's path to its build id in hex. */
GHashTable *perf_features_build_ids(const struct perf_file *file);
/* The words of perf's own command line, at least "perf". The caller frees them. */
char **perf_features_command(const struct perf_file *file);
/* Sets the line size and the caches. False, and nothing changes, if the file has no usable ones. */
bool perf_features_caches(const struct perf_file *file, struct geometry *geometry);
