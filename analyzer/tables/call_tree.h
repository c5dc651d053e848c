/* Builds the profile's stack frames and calls from addresses. */
#pragma once
#include "analyzer/tables/tables.h"

/* Return addresses, the innermost first. */
struct return_path {
    LIST(struct linked_address) returns;
    bool is_cut;
};

struct call_tree;

struct call_tree *call_tree_new(struct tables *tables);
/* Hands its lists to the profile. */
void call_tree_finish(struct call_tree *tree);

/* The call of the entry's instruction by that path, which must last as long as the tree. A NULL
 * path gives a cut stack of the instruction alone, as does any new one once the tree is full. */
int32_t call_tree_add(struct call_tree *tree, const struct entry *entry,
                      const struct return_path *path);
