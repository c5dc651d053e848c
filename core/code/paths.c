#include "core/code/paths.h"

bool path_is_certain(const struct function *function, int32_t block) {
    int32_t loop = function->blocks.items[block].loop;
    if (loop != NONE) {
        LIST_EACH(from, function->blocks.items[function->loops.items[loop].header].predecessors)
            if (function_loop_holds(function, loop, *from) &&
                !function_dominates(function, block, *from))
                return false;
        return true;
    }
    LIST_EACH(other, function->order) {
        const struct block *end = &function->blocks.items[*other];
        uint8_t last = end->count
                           ? function->instructions.items[end->first + end->count - 1].operation
                           : OP_NOP;
        if (!end->successors.count && (last == OP_RETURN || last == OP_JUMP) &&
            !function_dominates(function, block, *other))
            return false;
    }
    return true;
}

uint64_t path_out_of_loop(const struct function *function, int32_t instruction) {
    int32_t loop = function_loop_at(function, instruction), exits = 0;
    const struct block *after = NULL;
    LIST_EACH(index, function->order) {
        if (loop == NONE || !function_loop_holds(function, loop, *index))
            continue;
        LIST_EACH(next, function->blocks.items[*index].successors) {
            bool leaves = !function_loop_holds(function, loop, *next);
            exits += leaves && after != &function->blocks.items[*next];
            after = leaves ? &function->blocks.items[*next] : after;
        }
    }
    return exits == 1 && after->count ? function->instructions.items[after->first].address : 0;
}

uint64_t path_anchor(const struct function *function, int32_t instruction) {
    int32_t loop = function_loop_at(function, instruction);
    int32_t top = loop == NONE ? function->entry : function->loops.items[loop].header;
    bool is_own = path_is_certain(function, function->block_of[instruction]) ||
                  !function->blocks.items[top].count;
    return function->instructions.items[is_own ? instruction : function->blocks.items[top].first]
        .address;
}

static bool reaches_data(const struct function *function, const struct block *block) {
    for (int32_t i = block->first; i < block->first + block->count; i++) {
        const struct instruction *instruction = &function->instructions.items[i];
        if (instruction->operation == OP_CALL ||
            (instruction->memory.access &&
             instruction->memory.base != function->arch->stack_pointer))
            return true;
    }
    return false;
}

void paths_beside(const struct function *function, int32_t instruction, GArray *starts) {
    int32_t own = function->block_of[instruction];
    LIST_EACH(index, function->order) {
        const struct block *block = &function->blocks.items[*index];
        if (block->loop == function->blocks.items[own].loop && reaches_data(function, block) &&
            !path_is_certain(function, *index))
            g_array_append_val(starts, function->instructions.items[block->first].address);
    }
}
