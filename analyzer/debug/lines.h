/* The place in the user's source that an instruction came from. */
#pragma once
#include "analyzer/debug/debug_info.h"
#include "core/profile/profile.h"

struct code_origin {
    const char *function;
    struct source_line source;
    enum language language;
};

/* Every function that the instruction is in, the innermost first: struct code_origin. */
GArray *lines_find_all(struct profile *profile, struct debug_info *info,
                       const struct symbols *symbols, uint64_t address);
/* The innermost inlined function that is not a library's, if there is one. With `span`, only
 * functions that hold both addresses count, which finds the one that a whole loop is written in.
 * `info` may be NULL. */
struct code_origin lines_find(struct profile *profile, struct debug_info *info,
                              const struct symbols *symbols, uint64_t address,
                              const uint64_t *span);
