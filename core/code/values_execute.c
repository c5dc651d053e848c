/* What one instruction does to the values in registers and stack slots. */
#include "core/code/values_private.h"
#include "core/recording/records.h"

enum { TAG_MASK_MAX = 16, OPAQUE_INPUTS_MAX = 4, SELF_POINTER_REACH = 48 };

struct execution {
    struct values *values;
    int32_t *state;
    int32_t index;
    const struct instruction *instruction;
    struct step *step;
    int32_t loaded; /* the memory operand's value, once asked for */
};

static int32_t new_unknown(struct execution *run, enum symbol_kind kind, int32_t detail,
                           const int32_t *inputs, int32_t count) {
    struct symbol symbol = {
        kind, run->values->function->block_of[run->index], run->index, detail, count, 0};
    return values_add_unknown(run->values, symbol, inputs);
}

static void assign(struct execution *run, int variable, int32_t value) {
    struct assignment assignment = {variable, value};
    run->state[variable] = value;
    g_array_append_val(run->values->assignments, assignment);
    run->step->assignment_count++;
}

static int32_t read_register(struct execution *run, int reg) {
    if (run->state[reg] == NONE)
        assign(run, reg, new_unknown(run, SYMBOL_OPAQUE, 0, NULL, 0));
    return run->state[reg];
}

static int32_t constant(struct execution *run, int64_t number) {
    struct affine affine = affine_of_constant(number);
    return values_add_affine(run->values, &affine);
}

static int32_t sum(struct execution *run, int32_t a, int32_t b, int64_t factor) {
    struct affine affine = values_affine(run->values, a), other = values_affine(run->values, b);
    if (affine_add(&affine, &other, factor))
        return values_add_affine(run->values, &affine);
    return new_unknown(run, SYMBOL_OPAQUE, 0, (int32_t[]){a, b}, 2);
}

static int32_t scaled(struct execution *run, int32_t value, int64_t factor) {
    struct affine affine = values_affine(run->values, value);
    affine = affine_scaled(&affine, factor);
    return values_add_affine(run->values, &affine);
}

static int32_t address_of(struct execution *run, const struct memory_operand *memory) {
    struct affine affine = affine_of_constant(0);
    if (memory->in_image || memory->in_thread)
        affine = affine_of_symbol(memory->in_image ? IMAGE_SYMBOL : THREAD_SYMBOL, 1);
    affine.constant = memory->displacement;
    int32_t address = values_add_affine(run->values, &affine);
    if (memory->base != NONE)
        address = sum(run, address, read_register(run, memory->base), 1);
    if (memory->index == NONE)
        return address;
    int32_t index = read_register(run, memory->index);
    if (memory->index >= GENERAL_REGISTERS) /* a gather's lanes */
        index = new_unknown(run, SYMBOL_OPAQUE, 0, &index, 1);
    return sum(run, address, index, memory->scale);
}

static struct stack_address touched_at(const struct execution *run, int offset) {
    struct stack_address address = run->values->frame.touched[run->index];
    return (struct stack_address){address.anchor, wrapping_sum(address.offset, offset)};
}

/* `offset` is from the start of the instruction's access. */
static int32_t load(struct execution *run, int32_t address, int offset, int size) {
    struct affine affine = values_affine(run->values, address),
                  thread = affine_of_symbol(THREAD_SYMBOL, 1);
    /* Where operands reach a thread's block directly, its first word points at itself. */
    if (run->instruction->memory.in_thread && affine_equal(&affine, &thread))
        return address;
    const struct frame *frame = &run->values->frame;
    int slot = frame_slot_at(frame, touched_at(run, offset));
    bool tracked = slot != NONE && size >= 4 && size <= frame->slots[slot].size &&
                   run->instruction->operation != OP_PUSH;
    if (tracked && run->state[ALL_REGISTERS + slot] != NONE)
        return run->state[ALL_REGISTERS + slot];
    if (offset)
        address = sum(run, address, constant(run, offset), 1);
    int32_t value = new_unknown(run, SYMBOL_LOAD, size, &address, 1);
    if (tracked && size == frame->slots[slot].size)
        assign(run, ALL_REGISTERS + slot, value);
    return value;
}

/* An empty list or string points into itself, until some callee fills it. */
static bool points_at_itself(const struct execution *run, const struct slot *slot, int32_t value) {
    struct affine affine = values_affine(run->values, value);
    return slot->may_escape && values_on_stack(run->values, &affine) &&
           greatest_divisor(wrapping_difference(affine.constant, slot->address.offset), 0) <=
               SELF_POINTER_REACH;
}

static void store_part(struct execution *run, int32_t value, int offset, int size) {
    const struct frame *frame = &run->values->frame;
    struct stack_address address = touched_at(run, offset);
    for (int i = 0; address.anchor != ANCHOR_NONE && i < frame->slot_count; i++) {
        const struct slot *slot = &frame->slots[i];
        if (!frame_slot_overlaps(slot, address, size))
            continue;
        bool whole = slot->address.offset == address.offset && size >= 4 && size <= WORD_SIZE;
        assign(run, ALL_REGISTERS + i, whole && !points_at_itself(run, slot, value) ? value : NONE);
    }
}

static void store(struct execution *run, int32_t value) {
    store_part(run, value, 0, frame_bytes_written(run->instruction));
}

static int32_t read_operand(struct execution *run, int operand) {
    if (operand >= 0)
        return read_register(run, operand);
    if (operand == OPERAND_IMMEDIATE)
        return constant(run, run->instruction->immediate);
    if (operand == OPERAND_SCALABLE)
        return scaled(run, run->values->vector_length, run->instruction->immediate);
    if (operand != OPERAND_MEMORY || run->step->address == NONE)
        return new_unknown(run, SYMBOL_OPAQUE, 0, NULL, 0);
    if (run->loaded == NONE)
        run->loaded = load(run, run->step->address, 0, run->instruction->memory.size);
    return run->loaded;
}

static void write_operand(struct execution *run, int operand, int32_t value) {
    if (operand >= 0)
        assign(run, operand, value);
    else if (operand == OPERAND_MEMORY)
        store(run, value);
}

static int32_t opaque_result(struct execution *run) {
    int32_t inputs[OPAQUE_INPUTS_MAX], count = 0;
    if (run->instruction->memory.access & ACCESS_READ)
        inputs[count++] = read_operand(run, OPERAND_MEMORY);
    for (uint64_t left = run->instruction->reads; left && count < OPAQUE_INPUTS_MAX;
         left &= left - 1)
        inputs[count++] = read_register(run, __builtin_ctzll(left));
    return new_unknown(run, SYMBOL_OPAQUE, 0, inputs, count);
}

static int32_t masked(struct execution *run) {
    int64_t mask = run->instruction->immediate,
            low_bit = (int64_t)((uint64_t)mask & -(uint64_t)mask);
    int32_t value = read_operand(run, run->instruction->left);
    if (mask < 0 && mask >= -TAG_MASK_MAX && low_bit == -mask)
        return new_unknown(run, SYMBOL_MASKED, (int32_t)low_bit, &value, 1);
    return scaled(run, new_unknown(run, SYMBOL_OPAQUE, 0, &value, 1), low_bit);
}

static int32_t shifted_source(struct execution *run) {
    int32_t value = read_operand(run, run->instruction->source);
    int8_t shift = run->instruction->shift;
    if (shift < 0 || shift >= 32)
        return new_unknown(run, SYMBOL_OPAQUE, 0, &value, 1);
    return shift ? scaled(run, value, (int64_t)1 << shift) : value;
}

static int32_t multiplied(struct execution *run) {
    const struct instruction *instruction = run->instruction;
    int other = instruction->has_immediate ? OPERAND_IMMEDIATE : instruction->left;
    struct affine a = values_affine(run->values, read_operand(run, instruction->source));
    struct affine b = values_affine(run->values, read_operand(run, other));
    a = values_multiply(run->values, run->values->function->block_of[run->index], &a, &b);
    int32_t product = values_add_affine(run->values, &a);
    return instruction->second == OPERAND_NONE
               ? product
               : sum(run, read_operand(run, instruction->second), product,
                     instruction->operation == OP_MULTIPLY ? 1 : -1);
}

static int32_t with_inserted_bits(struct execution *run) {
    struct affine old = values_affine(run->values, read_operand(run, run->instruction->left));
    int8_t shift = run->instruction->shift;
    uint64_t kept = (uint64_t)old.constant & ~((uint64_t)UINT16_MAX << shift);
    return old.count
               ? NONE
               : constant(run, (int64_t)(kept | (uint64_t)run->instruction->immediate << shift));
}

/* The value that the instruction gives its destination, or NONE if it is no arithmetic of ours. */
static int32_t compute(struct execution *run) {
    const struct instruction *instruction = run->instruction;
    int8_t left = instruction->left, source = instruction->source;
    bool by_constant = source == OPERAND_IMMEDIATE;
    switch (instruction->operation) {
    case OP_MOVE:
        return read_operand(run, source);
    case OP_ADDRESS:
        return address_of(run, &instruction->memory);
    case OP_ADD:
    case OP_SUBTRACT: {
        int32_t old = read_operand(run, left);
        return sum(run, old, shifted_source(run), instruction->operation == OP_ADD ? 1 : -1);
    }
    case OP_NEGATE:
        return scaled(run, read_operand(run, left), -1);
    case OP_SHIFT_LEFT:
        if (!by_constant || (uint64_t)instruction->immediate >= 32)
            return NONE;
        return scaled(run, read_operand(run, left), (int64_t)1 << instruction->immediate);
    case OP_MULTIPLY:
    case OP_MULTIPLY_SUBTRACT:
        return multiplied(run);
    case OP_INSERT:
        return with_inserted_bits(run);
    case OP_AND:
        return by_constant ? masked(run) : NONE;
    case OP_OR: {
        /* Setting bits that are known to be clear is an addition. */
        struct affine old = values_affine(run->values, read_operand(run, left));
        int64_t divisor = affine_divisor(&old);
        if (!by_constant || instruction->immediate < 0 ||
            instruction->immediate >= (divisor & -divisor))
            return NONE;
        return sum(run, read_operand(run, left), read_operand(run, source), 1);
    }
    case OP_SELECT: {
        int32_t choices[] = {read_operand(run, left), read_operand(run, source)};
        return new_unknown(run, SYMBOL_MERGE, 0, choices, 2);
    }
    default:
        return NONE;
    }
}

/* A callee may change any variable that it was lent. A pointer then keeps its type and its origin
 * all the same, so only a constant is forgotten. */
static bool callee_may_replace(const struct execution *run, int number) {
    const struct slot *slot = &run->values->frame.slots[number];
    return slot->escapes || (slot->may_escape &&
                             !values_affine(run->values, run->state[ALL_REGISTERS + number]).count);
}

static void call(struct execution *run) {
    const struct frame *frame = &run->values->frame;
    for (int reg = 0; reg < ALL_REGISTERS; reg++)
        if ((run->instruction->writes & register_bit(reg)) && run->state[reg] != NONE)
            assign(run, reg, NONE);
    int result = run->values->function->arch->result;
    if (run->instruction->writes & register_bit(result))
        assign(run, result, new_unknown(run, SYMBOL_CALL, 0, NULL, 0));
    for (int i = 0; i < frame->slot_count; i++)
        if (run->state[ALL_REGISTERS + i] != NONE && callee_may_replace(run, i))
            assign(run, ALL_REGISTERS + i, NONE);
}

static void push_or_pop(struct execution *run) {
    const struct instruction *instruction = run->instruction;
    const struct architecture *arch = run->values->function->arch;
    int stack = arch->stack_pointer, frame = arch->frame_pointer;
    bool leaves = instruction->operation == OP_LEAVE;
    int32_t top = read_register(run, leaves ? frame : stack), word = constant(run, WORD_SIZE);
    if (instruction->operation == OP_PUSH) {
        store(run, read_operand(run, instruction->destination));
        assign(run, stack, sum(run, top, word, -1));
        return;
    }
    int target = leaves ? frame : instruction->destination;
    if (target >= 0)
        assign(run, target, load(run, top, 0, WORD_SIZE));
    assign(run, stack, sum(run, top, word, 1));
}

static void other(struct execution *run) {
    const struct instruction *instruction = run->instruction;
    if (!instruction->writes && !frame_bytes_written(instruction))
        return;
    int32_t result = opaque_result(run);
    if (frame_bytes_written(instruction))
        store(run, result);
    bool first = true;
    for (uint64_t left = instruction->writes; left; left &= left - 1, first = false)
        assign(run, __builtin_ctzll(left),
               first ? result : new_unknown(run, SYMBOL_OPAQUE, 0, &result, 1));
}

static void move_pair(struct execution *run) {
    const struct instruction *instruction = run->instruction;
    bool loads = instruction->source == OPERAND_MEMORY;
    int size = instruction_moved_bytes(instruction);
    int8_t operands[] = {(int8_t)(loads ? instruction->destination : instruction->source),
                         instruction->second};
    for (int half = 0; half < 2; half++) {
        int32_t value = run->step->moved[half] =
            loads ? load(run, run->step->address, half * size, size)
                  : read_operand(run, operands[half]);
        if (loads)
            write_operand(run, operands[half], value);
        else
            store_part(run, value, half * size, size);
    }
}

static void dispatch(struct execution *run) {
    const struct instruction *instruction = run->instruction;
    enum opcode operation = instruction->operation;
    if (operation == OP_CALL) {
        call(run);
    } else if (operation == OP_PUSH || operation == OP_POP || operation == OP_LEAVE) {
        push_or_pop(run);
    } else if (instruction_is_pair(instruction)) {
        move_pair(run);
    } else if (operation == OP_EXCHANGE) {
        int32_t first = read_operand(run, instruction->destination);
        write_operand(run, instruction->destination, read_operand(run, instruction->source));
        write_operand(run, instruction->source, first);
    } else if (operation != OP_RETURN) {
        int32_t result = compute(run);
        if (result == NONE)
            other(run);
        else
            write_operand(run, instruction->destination, result);
        if (operation == OP_MOVE && instruction->memory.access)
            run->step->moved[0] = result;
    }
}

void values_execute(struct values *values, int32_t index, int32_t *state) {
    const struct instruction *instruction = &values->function->instructions.items[index];
    struct execution run = {values, state, index, instruction, &values->steps[index], NONE};
    run.step->first_assignment = (int32_t)values->assignments->len;
    if (instruction->memory.access)
        run.step->address = address_of(&run, &instruction->memory);
    const struct memory_operand *memory = &instruction->memory;
    int32_t base = memory->write_back ? read_register(&run, memory->base) : NONE;
    dispatch(&run);
    if (base != NONE)
        assign(&run, memory->base, sum(&run, base, constant(&run, memory->write_back), 1));

    int stack = values->function->arch->stack_pointer;
    bool sets_stack =
        instruction->destination == stack && (instruction->writes & register_bit(stack));
    if (sets_stack && instruction->operation != OP_PUSH) {
        struct affine top = values_affine(values, read_register(&run, stack));
        if (!values_on_stack(values, &top) || top.count != 1)
            assign(&run, stack, new_unknown(&run, SYMBOL_STACK, 0, NULL, 0));
    }
}
