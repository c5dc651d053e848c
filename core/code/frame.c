/* Finds the stack slots that a function reads back, by following the stack and frame pointers. */
#include "core/code/values_private.h"
#include "core/recording/records.h"

struct pointers {
    struct stack_address stack, frame;
};

static const struct stack_address nowhere = {ANCHOR_NONE, 0};

static struct stack_address moved_by(struct stack_address address, int64_t bytes) {
    return (struct stack_address){address.anchor, wrapping_sum(address.offset, bytes)};
}

static struct stack_address held_in(const struct pointers *pointers, int reg) {
    return reg == convention.stack_pointer   ? pointers->stack
           : reg == convention.frame_pointer ? pointers->frame
                                             : nowhere;
}

static struct stack_address result_of(const struct instruction *instruction,
                                      const struct pointers *pointers) {
    bool by_constant = instruction->source == OPERAND_IMMEDIATE;
    struct stack_address old = held_in(pointers, instruction->destination);
    if (instruction->operation == OP_MOVE)
        return held_in(pointers, instruction->source);
    if (instruction->operation == OP_ADDRESS && instruction->memory.index == NONE)
        return moved_by(held_in(pointers, instruction->memory.base),
                        instruction->memory.displacement);
    if (instruction->operation == OP_ADD && by_constant)
        return moved_by(old, instruction->immediate);
    if (instruction->operation == OP_SUBTRACT && by_constant)
        return moved_by(old, -instruction->immediate);
    return nowhere;
}

/* Returns the stack address that the instruction touches. */
static struct stack_address follow(const struct instruction *instruction, int32_t index,
                                   struct pointers *pointers, GArray *taken) {
    const struct memory_operand *memory = &instruction->memory;
    struct stack_address touched = nowhere, result = result_of(instruction, pointers);
    if (memory->access && memory->index == NONE)
        touched = moved_by(held_in(pointers, memory->base), memory->displacement);

    if (instruction->operation == OP_PUSH) {
        touched = pointers->stack = moved_by(pointers->stack, -WORD_SIZE);
    } else if (instruction->operation == OP_POP || instruction->operation == OP_LEAVE) {
        touched = instruction->operation == OP_POP ? pointers->stack : pointers->frame;
        pointers->stack = moved_by(touched, WORD_SIZE);
    } else if (instruction->writes & register_bit(convention.stack_pointer)) {
        pointers->stack = result.anchor == ANCHOR_NONE ? (struct stack_address){index, 0} : result;
    } else if (result.anchor != ANCHOR_NONE) {
        g_array_append_val(taken, result);
    }
    if (instruction->writes & register_bit(convention.frame_pointer))
        pointers->frame = result;
    return touched;
}

int frame_slot_at(const struct frame *frame, struct stack_address address) {
    for (int i = 0; address.anchor != ANCHOR_NONE && i < frame->slot_count; i++)
        if (frame->slots[i].address.anchor == address.anchor &&
            frame->slots[i].address.offset == address.offset)
            return i;
    return NONE;
}

int frame_bytes_written(const struct instruction *instruction) {
    if (instruction->operation == OP_PUSH)
        return WORD_SIZE;
    return instruction->memory.access & ACCESS_WRITE ? instruction->memory.size : 0;
}

bool frame_slot_overlaps(const struct slot *slot, struct stack_address address, int size) {
    int64_t gap = wrapping_difference(slot->address.offset, address.offset);
    return slot->address.anchor == address.anchor && gap < size && gap > -(int64_t)slot->size;
}

static void add_slot(struct frame *frame, struct stack_address address, uint16_t size) {
    int slot = frame_slot_at(frame, address);
    if (slot != NONE)
        frame->slots[slot].size = MAX(frame->slots[slot].size, size);
    else if (address.anchor != ANCHOR_NONE && frame->slot_count < SLOTS_MAX)
        frame->slots[frame->slot_count++] = (struct slot){.address = address, .size = size};
}

static void mark_escapes(struct frame *frame, GArray *taken) {
    ARRAY_EACH(struct stack_address, address, taken) {
        for (struct slot *slot = frame->slots; slot < frame->slots + frame->slot_count; slot++) {
            if (slot->address.anchor != address->anchor)
                continue;
            slot->may_escape |= slot->address.offset >= address->offset;
            slot->escapes |= slot->address.offset == address->offset;
        }
    }
}

void frame_find(struct frame *frame, const struct function *function) {
    frame->touched = g_new(struct stack_address, function->instructions.count);
    for (size_t i = 0; i < function->instructions.count; i++)
        frame->touched[i] = nowhere;
    g_autofree struct pointers *on_exit = g_new0(struct pointers, function->blocks.count);
    g_autoptr(GArray) taken = g_array_new(false, false, sizeof(struct stack_address));
    LIST_EACH(b, function->order) {
        const struct block *block = &function->blocks.items[*b];
        struct pointers pointers = {nowhere, nowhere};
        if (*b == function->entry)
            pointers.stack.anchor = ANCHOR_ENTRY;
        /* A compiler keeps the stack's depth the same on all paths, so one predecessor tells. */
        LIST_EACH(from, block->predecessors) {
            int32_t rank = function->blocks.items[*from].rank;
            if (rank != NONE && rank < block->rank) {
                pointers = on_exit[*from];
                break;
            }
        }
        for (int32_t i = block->first; i < block->first + block->count; i++) {
            const struct instruction *instruction = &function->instructions.items[i];
            const struct memory_operand *memory = &instruction->memory;
            frame->touched[i] = follow(instruction, i, &pointers, taken);
            if ((memory->access & ACCESS_READ) &&
                (memory->size == 4 || memory->size == WORD_SIZE) &&
                instruction->operation != OP_PUSH && (!instruction->floating || memory->size > 4))
                add_slot(frame, frame->touched[i], memory->size);
            else if (instruction->operation == OP_POP)
                add_slot(frame, frame->touched[i], WORD_SIZE);
        }
        on_exit[*b] = pointers;
    }
    mark_escapes(frame, taken);
}
