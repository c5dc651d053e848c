#include "core/code/stores.h"

enum { STEPS_MAX = 256 };

struct walk {
    const struct function *function;
    uint64_t written;
    unsigned steps;
    struct earlier_stores found;
};

static uint64_t lost_by(const struct function *function, int32_t at) {
    const struct instruction *instruction = &function->instructions.items[at];
    return instruction->writes |
           (instruction->operation == OP_CALL ? function->arch->clobbered : 0);
}

/* Goes back over instructions [first, end). False if the walk ends there. */
static bool pass(struct walk *walk, int32_t first, int32_t end, bool always_runs) {
    for (int32_t at = end - 1; at >= first; at--) {
        const struct instruction *instruction = &walk->function->instructions.items[at];
        const struct memory_operand *memory = &instruction->memory;
        bool waits = instruction->operation == OP_CALL || memory->access & ACCESS_ATOMIC;
        if (walk->steps++ >= STEPS_MAX || (waits && always_runs))
            return false;
        walk->written |= lost_by(walk->function, at);
        struct address_expression address = expression_of_operand(memory, walk->written);
        if (always_runs && memory->access == ACCESS_WRITE && address.possible &&
            memory->base != walk->function->arch->stack_pointer &&
            walk->found.count < EARLIER_STORES_MAX)
            walk->found.addresses[walk->found.count++] = address;
    }
    return true;
}

struct earlier_stores stores_before(const struct function *function, int32_t instruction) {
    struct walk walk = {function, lost_by(function, instruction), 0, {0}};
    const struct block *blocks = function->blocks.items;
    int32_t block = function->block_of[instruction], own_loop = blocks[block].loop;
    for (int32_t end = instruction; pass(&walk, blocks[block].first, end, true);) {
        int32_t before = blocks[block].dominator;
        bool wraps = own_loop != NONE && function->loops.items[own_loop].header == block;
        /* Before a loop's header comes the end of the last iteration. */
        LIST_EACH(from, blocks[block].predecessors) {
            before = wraps && function_loop_holds(function, own_loop, *from) ? *from : before;
        }
        walk.found.reaches_entry = before == NONE;
        if (before == NONE || walk.steps++ >= STEPS_MAX)
            break;
        for (int32_t rank = blocks[before].rank + 1; !wraps && rank < blocks[block].rank; rank++) {
            const struct block *between = &blocks[function->order.items[rank]];
            if (!pass(&walk, between->first, between->first + between->count, false))
                return walk.found;
        }
        block = before;
        end = blocks[block].first + blocks[block].count;
    }
    return walk.found;
}
