/* Each sample has only its nearest callers. The rest of its stack is taken from the deep samples
 * that have the same ones. */
#pragma once
#include "analyzer/tables/call_tree.h"

struct return_paths;

struct return_paths *return_paths_new(struct cost_table *cost_table, struct modules *modules,
                                      const struct sample_filter *filter);
void return_paths_free(struct return_paths *paths);
DEFINE_SCOPED(return_paths, return_paths_free)

/* The equally likely paths of the sample: one or more struct return_path, which stay its own. */
const GPtrArray *return_paths_of(struct return_paths *paths, const struct sample *sample);
/* The name of the thread, or "". */
const char *return_paths_thread(const struct return_paths *paths, uint32_t tid);
