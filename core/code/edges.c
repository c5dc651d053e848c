#include "core/code/edges.h"

enum { BLOCKS_BACK_MAX = 8, BLOCKS_BETWEEN_MAX = 32 };

static uint32_t states_leading_to(const struct instruction *last, uint64_t address) {
    bool taken = (uint64_t)last->immediate == address;
    bool falls = last->address + last->length == address;
    if (!last->taken_in || taken == falls)
        return UINT32_MAX;
    return taken ? last->taken_in : ~last->taken_in;
}

static bool is_kept(int8_t operand, uint64_t written) {
    return operand == OPERAND_IMMEDIATE ||
           (operand >= 0 && operand < GENERAL_REGISTERS && !(written & register_bit(operand)));
}

static struct incoming_edge edge_after(const struct instruction *setter, uint32_t states,
                                       uint64_t written) {
    bool compares = setter->operation == OP_COMPARE || setter->operation == OP_TEST;
    int8_t right = (int8_t)(compares ? setter->source : OPERAND_IMMEDIATE);
    bool checkable = is_kept(setter->destination, written) && is_kept(right, written);
    return (struct incoming_edge){.states = states,
                                  .operation = setter->operation,
                                  .size = checkable ? setter->flagged_size : 0,
                                  .left = setter->destination,
                                  .right = right,
                                  .immediate = setter->immediate};
}

struct incoming_edge edge_between(const struct function *function, int32_t from, int32_t to) {
    const struct instruction *all = function->instructions.items;
    uint32_t states = UINT32_MAX;
    uint64_t written = 0;
    for (int back = 0; back < BLOCKS_BACK_MAX && function->blocks.items[from].count; back++) {
        const struct block *block = &function->blocks.items[from];
        int32_t last = block->first + block->count - 1;
        uint32_t leading =
            states_leading_to(&all[last], all[function->blocks.items[to].first].address);
        bool tests_register = all[last].taken_in && all[last].source >= 0;
        if (tests_register && states == UINT32_MAX && is_kept(all[last].source, written))
            return (struct incoming_edge){
                leading, OP_TEST, all[last].flagged_size, all[last].source, all[last].source, 0};
        states &= tests_register ? UINT32_MAX : leading;
        for (int32_t i = last; i >= block->first; i--) {
            if (all[i].sets_flags)
                return edge_after(&all[i], states, written);
            written |= all[i].writes;
        }
        if (block->predecessors.count != 1 || from == function->entry)
            break;
        to = from;
        from = block->predecessors.items[0];
    }
    return (struct incoming_edge){.states = states};
}

/* Operands are moved to the top of the word, so that one rule serves every size. */
static bool explains(const struct incoming_edge *edge, const struct registers *registers,
                     unsigned state) {
    unsigned shift = 8 * (WORD_SIZE - edge->size);
    uint64_t left = registers->values[edge->left] << shift;
    uint64_t right = (edge->right < 0 ? (uint64_t)edge->immediate : registers->values[edge->right])
                     << shift;
    uint64_t result = left;
    unsigned expected = state & (FLAG_CARRY | FLAG_OVERFLOW); /* a result alone does not tell */
    if (edge->operation == OP_TEST) {
        result = left & right;
        expected = 0;
    } else if (edge->operation == OP_COMPARE) {
        result = left - right;
        expected = (left < right ? FLAG_CARRY : 0) |
                   ((int64_t)((left ^ right) & (left ^ result)) < 0 ? FLAG_OVERFLOW : 0);
    }
    expected |= (result ? 0 : FLAG_ZERO) | ((int64_t)result < 0 ? FLAG_SIGN : 0) |
                (__builtin_parity((uint8_t)(result >> shift)) ? 0 : FLAG_PARITY);
    return expected == state;
}

bool edge_fits(const struct incoming_edge *edge, const struct registers *registers) {
    if (!registers)
        return true;
    /* Without the flags, the operands that set them may still tell. */
    uint32_t states = edge->states;
    if (registers->flags)
        states &= 1U << registers->arch->state_of_flags(registers->flags);
    for (; states; states &= states - 1)
        if (!edge->size || explains(edge, registers, __builtin_ctz(states)))
            return true;
    return false;
}

static bool holds(const int32_t *blocks, size_t count, int32_t block) {
    while (count && blocks[count - 1] != block)
        count--;
    return count;
}

bool edge_passes(const struct function *function, int32_t guard, int32_t later, int32_t join,
                 uint64_t *written) {
    int32_t between[BLOCKS_BETWEEN_MAX] = {guard, later};
    size_t count = later == guard ? 1 : 2;
    for (size_t next = 1; next < count; next++) {
        const struct block *block = &function->blocks.items[between[next]];
        if (between[next] == join || block->dominator == NONE)
            return false;
        for (int32_t i = 0; i < block->count; i++)
            *written |= function->instructions.items[block->first + i].writes;
        LIST_EACH(from, block->predecessors) {
            if (function->blocks.items[*from].rank == NONE || holds(between, count, *from))
                continue;
            if (count == BLOCKS_BETWEEN_MAX)
                return false;
            between[count++] = *from;
        }
    }
    return true;
}
