/* A pool in place of the allocator, for a container's nodes or for the objects of one struct. */
#pragma once
#include "rewrite/clang/access/access.h"
#include "rewrite/clang/uses/target.h"

void pool_container(const struct task *task, const struct allocation *allocation);
void pool_objects(const struct task *task, const struct type *type);

/* Refuses unless each object that `makers` allocate can end only in a free of a pointer to the
 * struct, or, if `by_new`, in a delete that finds the class's own operator. */
void check_releases(const struct target *target, const GPtrArray *makers, bool by_new,
                    struct edits *edits);
