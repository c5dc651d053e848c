/* To read one member of an array of small structs, a compiler may load whole structs, with each
 * member going to a register of its own, and drop the rest. */
#include "core/code/graph.h"

enum { VECTOR_REGISTERS = ALL_REGISTERS - GENERAL_REGISTERS };

/* The registers that each loop reads, with its inner ones. */
static uint64_t *reads_by_loop(const struct function *function) {
    uint64_t *reads = g_new0(uint64_t, function->loops.count);
    for (int32_t i = 0; i < (int32_t)function->instructions.count; i++) {
        const struct instruction *instruction = &function->instructions.items[i];
        int32_t loop = function_loop_at(function, i);
        if (loop != NONE)
            reads[loop] |= instruction->reads | register_bit(instruction->memory.index);
    }
    for (size_t loop = 0; loop < function->loops.count; loop++)
        if (function->loops.items[loop].parent != NONE)
            reads[function->loops.items[loop].parent] |= reads[loop];
    return reads;
}

/* Those that the rest of the block overwrites unread. */
static uint64_t overwritten_after(const struct function *function, int32_t load) {
    enum { LOOK_AHEAD = 64 };
    const struct block *block = &function->blocks.items[function->block_of[load]];
    uint64_t read = 0, lost = 0;
    for (int32_t i = load + 1; i < MIN(block->first + block->count, load + LOOK_AHEAD); i++) {
        const struct instruction *next = &function->instructions.items[i];
        read |= next->reads | register_bit(next->memory.index);
        /* Arithmetic may keep some lanes in ways that the decoder does not tell. */
        lost |= next->memory.access ? next->writes & ~read : 0;
    }
    return lost;
}

void dealt_loads_mark(struct function *function) {
    g_autofree uint64_t *reads = NULL;
    for (int32_t i = 0; i < (int32_t)function->instructions.count; i++) {
        struct instruction *load = &function->instructions.items[i];
        int32_t loop = function_loop_at(function, i);
        if (!load->dealt_bytes || loop == NONE)
            continue;
        reads = reads ?: reads_by_loop(function);
        uint64_t unread = ~reads[loop] | overwritten_after(function, i);
        int count = __builtin_popcountll(instruction_results(load) >> GENERAL_REGISTERS);
        for (int k = 0; k < count; k++)
            if (unread &
                register_bit(GENERAL_REGISTERS + (load->destination + k) % VECTOR_REGISTERS))
                load->dealt_in_vain |= 1 << k;
        if (load->dealt_in_vain == (1 << count) - 1)
            load->dealt_in_vain = 0;
    }
}
