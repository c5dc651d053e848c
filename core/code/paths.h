/* Which parts of a loop, or of a function outside its loops, need not run each time round. */
#pragma once
#include "core/code/function.h"

/* Whether every iteration of its loop runs the block; outside loops, every call that returns. */
bool path_is_certain(const struct function *function, int32_t block);

/* The one instruction at which control leaves the loop around an instruction; or 0. */
uint64_t path_out_of_loop(const struct function *function, int32_t instruction);

/* The instruction itself if it is certain; else the first of its loop, or of its function. */
uint64_t path_anchor(const struct function *function, int32_t instruction);

/* Appends to `starts` (uint64_t) the first addresses of the uncertain blocks in the loop of an
 * instruction that reach data or make a call. */
void paths_beside(const struct function *function, int32_t instruction, GArray *starts);
