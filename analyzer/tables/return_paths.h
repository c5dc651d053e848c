/* Each sample has only its nearest callers. The rest of its stack is taken from the deep samples
 * that have the same ones. */
#pragma once
#include "analyzer/tables/call_tree.h"

struct return_paths;

struct return_paths *return_paths_new(struct cost_table *cost_table, struct modules *modules,
                                      const struct sample_filter *filter);
void return_paths_free(struct return_paths *paths);
DEFINE_SCOPED(return_paths, return_paths_free)

struct witness {
    const struct return_path *path;
    uint64_t address;
};

/* The equally likely paths of the sample: one or more struct witness, which stay its own. With
 * `data`, only those count that were seen at an address within it. */
const GPtrArray *return_paths_of(struct return_paths *paths, const struct sample *sample,
                                 const struct range *data);
/* The name of the thread, or "". */
const char *return_paths_thread(const struct return_paths *paths, uint32_t tid);
