/* Finds the kernel's records among perf's own: it unpacks those of `perf record -z`, and takes in
 * the events and features that a stream has in place of a header. */
#pragma once
#include "probe/import/file.h"

enum { PERF_EXPANSION_MAX = 1000 };
enum runs_outcome { RUNS_FOUND, RUNS_HOLD_A_TRACE, RUNS_TOO_LARGE };

enum runs_outcome perf_runs_find(struct perf_file *file, struct cursor records);
