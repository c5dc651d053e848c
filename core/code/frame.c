/* Finds the stack slots that a function reads back, by following the stack and frame pointers. */
#include "core/code/values_private.h"
#include "core/recording/records.h"

enum { FAR_BYTES = 4096 };

struct pointers {
    int stack_pointer, frame_pointer, link;
    struct stack_address stack, frame;
    struct stack_address saved_frame; /* where the caller's frame pointer was put */
    /* A register that leads to a part of the frame which is too far for a displacement. */
    struct stack_address far;
    int8_t far_register;
};

static const struct stack_address nowhere = {ANCHOR_NONE, 0};

static struct stack_address moved_by(struct stack_address address, int64_t bytes) {
    return (struct stack_address){address.anchor, wrapping_sum(address.offset, bytes)};
}

static struct stack_address held_in(const struct pointers *pointers, int reg) {
    return reg == pointers->stack_pointer              ? pointers->stack
           : reg == pointers->frame_pointer            ? pointers->frame
           : reg >= 0 && reg == pointers->far_register ? pointers->far
                                                       : nowhere;
}

/* A frame too large for an immediate has its size put in a register just before. */
static bool constant_of(const struct instruction *instruction, int32_t index, int64_t *constant) {
    if (index && instruction->source >= 0 && !instruction->shift &&
        instruction[-1].operation == OP_MOVE && instruction[-1].destination == instruction->source)
        instruction--;
    *constant = instruction->immediate;
    return instruction->source == OPERAND_IMMEDIATE;
}

static struct stack_address result_of(const struct instruction *instruction, int32_t index,
                                      const struct pointers *pointers) {
    int64_t constant;
    bool by_constant = constant_of(instruction, index, &constant);
    struct stack_address old = held_in(pointers, instruction->left);
    if (instruction->operation == OP_MOVE)
        return held_in(pointers, instruction->source);
    if (instruction->operation == OP_ADDRESS && instruction->memory.index == NONE)
        return moved_by(held_in(pointers, instruction->memory.base),
                        instruction->memory.displacement);
    if (instruction->operation == OP_ADD && by_constant)
        return moved_by(old, constant);
    if (instruction->operation == OP_SUBTRACT && by_constant)
        return moved_by(old, wrapping_difference(0, constant));
    return nowhere;
}

static bool is_same_place(struct stack_address a, struct stack_address b) {
    return a.anchor == b.anchor && a.offset == b.offset;
}

/* Returns the stack address that the instruction touches. */
static struct stack_address follow(const struct instruction *instruction, int32_t index,
                                   struct pointers *pointers, GArray *taken) {
    const struct memory_operand *memory = &instruction->memory;
    struct stack_address touched = nowhere, result = result_of(instruction, index, pointers);
    int frame_pointer = pointers->frame_pointer;
    if (memory->access && memory->index == NONE && !memory->is_scalable)
        touched = moved_by(held_in(pointers, memory->base), memory->displacement);

    if (instruction->operation == OP_PUSH) {
        touched = pointers->stack = moved_by(pointers->stack, -WORD_SIZE);
    } else if (instruction->operation == OP_POP || instruction->operation == OP_LEAVE) {
        touched = instruction->operation == OP_POP ? pointers->stack : pointers->frame;
        pointers->stack = moved_by(touched, WORD_SIZE);
    } else if (memory->write_back && memory->base == pointers->stack_pointer) {
        pointers->stack = moved_by(pointers->stack, memory->write_back);
    } else if (instruction->writes & register_bit(pointers->stack_pointer)) {
        pointers->stack = result.anchor == ANCHOR_NONE ? (struct stack_address){index, 0} : result;
    } else if (result.anchor != ANCHOR_NONE && !(instruction->destination == frame_pointer &&
                                                 is_same_place(result, pointers->saved_frame))) {
        /* A frame pointer lends nothing, though variables may lie above it. */
        g_array_append_val(taken, result);
    }
    if (memory->access & ACCESS_WRITE && instruction->source == frame_pointer &&
        instruction->second == pointers->link && instruction_is_pair(instruction))
        pointers->saved_frame = touched;
    if (instruction->writes & register_bit(frame_pointer))
        pointers->frame = instruction->destination == frame_pointer ? result : nowhere;
    if (instruction->writes & register_bit(pointers->far_register))
        pointers->far_register = NONE;
    if (result.anchor != ANCHOR_NONE && instruction->left != instruction->destination &&
        (instruction->operation == OP_ADD || instruction->operation == OP_SUBTRACT) &&
        instruction->immediate >= FAR_BYTES) {
        pointers->far = result;
        pointers->far_register = instruction->destination;
    }
    return touched;
}

int frame_slot_at(const struct frame *frame, struct stack_address address) {
    for (int i = 0; address.anchor != ANCHOR_NONE && i < frame->slot_count; i++)
        if (is_same_place(frame->slots[i].address, address))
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

static void add_slots_read(struct frame *frame, const struct instruction *instruction,
                           struct stack_address touched) {
    int size = instruction->operation == OP_POP ? WORD_SIZE : instruction_moved_bytes(instruction);
    bool reads = instruction->operation == OP_POP ||
                 (instruction->memory.access & ACCESS_READ && instruction->operation != OP_PUSH);
    if (!reads || (size != WORD_SIZE && (size != 4 || instruction->floating)))
        return;
    add_slot(frame, touched, size);
    if (instruction_is_pair(instruction))
        add_slot(frame, moved_by(touched, size), size);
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
    const struct architecture *arch = function->arch;
    frame->touched = g_new(struct stack_address, function->instructions.count);
    for (size_t i = 0; i < function->instructions.count; i++)
        frame->touched[i] = nowhere;
    g_autofree struct pointers *on_exit = g_new0(struct pointers, function->blocks.count);
    g_autoptr(GArray) taken = g_array_new(false, false, sizeof(struct stack_address));
    LIST_EACH(b, function->order) {
        const struct block *block = &function->blocks.items[*b];
        struct pointers pointers = {arch->stack_pointer,
                                    arch->frame_pointer,
                                    arch->link,
                                    nowhere,
                                    nowhere,
                                    nowhere,
                                    nowhere,
                                    NONE};
        if (*b == function->entry)
            pointers.stack.anchor = ANCHOR_ENTRY;
        /* A compiler keeps the stack's depth the same on all paths, so one predecessor tells. */
        LIST_EACH(from, block->predecessors) {
            int32_t rank = function->blocks.items[*from].rank;
            if (rank != NONE && rank < block->rank) {
                pointers = on_exit[*from];
                pointers.far_register = NONE;
                break;
            }
        }
        for (int32_t i = block->first; i < block->first + block->count; i++) {
            const struct instruction *instruction = &function->instructions.items[i];
            frame->touched[i] = follow(instruction, i, &pointers, taken);
            add_slots_read(frame, instruction, frame->touched[i]);
        }
        on_exit[*b] = pointers;
    }
    mark_escapes(frame, taken);
}
