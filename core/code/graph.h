/* The steps that function_decode takes once it has the instructions. */
#pragma once
#include "core/code/function.h"

/* From the last instruction of one block to the first of another. */
struct jump {
    int32_t from, to;
};

/* Appends the jumps that `switch` tables allow. */
void jump_tables_read(const struct function *function, const struct binary *binary, GArray *jumps);
/* Fills the order, the dominators and the loops. */
void graph_analyse(struct function *function);
/* Fills `dealt_in_vain`, once the loops are known. */
void dealt_loads_mark(struct function *function);
