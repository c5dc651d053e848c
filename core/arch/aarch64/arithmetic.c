/* Arithmetic on general registers. */
#include "core/arch/aarch64/decode.h"

enum { MULTIPLY_CYCLES = 2, DIVIDE_CYCLES = 10 };

static int bits_of(const struct decoding *d) {
    return bit(d, 31) ? 64 : 32;
}

/* Values have no width, so a constant of 32 bits counts with its sign. */
static int64_t widened(const struct decoding *d, uint64_t value) {
    return bit(d, 31) ? (int64_t)value : (int32_t)value;
}

static void compute(struct decoding *d, enum opcode operation, int8_t destination, int8_t left,
                    int8_t source) {
    struct instruction *out = d->out;
    out->destination = writing(d, destination);
    out->left = reading(d, left);
    out->source = reading(d, source);
    out->operation = out->destination == OPERAND_NONE ? OP_OTHER : operation;
    out->latency = operation != OP_MOVE;
}

static void with_constant(struct decoding *d, enum opcode operation, int8_t destination,
                          int8_t left, int64_t constant) {
    /* The immediate cannot stand for the zero register too. */
    compute(d, left == OPERAND_IMMEDIATE ? OP_OTHER : operation, destination, left,
            OPERAND_IMMEDIATE);
    d->out->has_immediate = true;
    d->out->immediate = constant;
}

static void move(struct decoding *d, int8_t destination, int8_t source) {
    compute(d, OP_MOVE, destination, OPERAND_NONE, source);
}

/* An operation whose result is dropped is there for its flags. */
static void compare_if_dropped(struct decoding *d, enum opcode comparison) {
    struct instruction *out = d->out;
    if (out->sets_flags && out->destination == OPERAND_NONE && out->left >= 0 && !out->shift) {
        out->operation = comparison;
        out->destination = out->left;
        out->flagged_size = comparison == OP_OTHER ? 0 : bits_of(d) / 8;
    }
}

static int8_t destination_of_sum(struct decoding *d) {
    d->out->sets_flags = bit(d, 29);
    return (int8_t)(bit(d, 29) ? general_or_zero(d, RD) : general_or_stack(d, RD));
}

static void add_immediate(struct decoding *d) {
    int64_t constant = (int64_t)field(d, 21, 10) << 12 * bit(d, 22);
    int8_t destination = destination_of_sum(d);
    if (!constant && !bit(d, 29))
        return move(d, destination, general_or_stack(d, RN));
    with_constant(d, bit(d, 30) ? OP_SUBTRACT : OP_ADD, destination, general_or_stack(d, RN),
                  constant);
    compare_if_dropped(d, OP_COMPARE);
    if (d->out->operation == OP_COMPARE && !bit(d, 30)) {
        d->out->immediate = -constant;
        d->out->flagged_size *= constant != 0; /* then the carry differs */
    }
}

static uint64_t ones(unsigned count) {
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

/* A rotated run of ones, repeated. */
static uint64_t bit_pattern(const struct decoding *d) {
    unsigned size = 1U << MAX(g_bit_nth_msf(bit(d, 22) << 6 | (~field(d, 15, 10) & 63), -1), 0);
    unsigned rotation = field(d, 21, 16) % size;
    uint64_t run = ones(field(d, 15, 10) % size + 1);
    uint64_t pattern = rotation ? (run >> rotation | run << (size - rotation)) & ones(size) : run;
    for (; size < 64; size *= 2)
        pattern |= pattern << size;
    return pattern;
}

static const enum opcode LOGIC[] = {OP_AND, OP_OR, OP_OTHER, OP_AND};

static void logic_with_immediate(struct decoding *d) {
    enum opcode operation = LOGIC[field(d, 30, 29)];
    int64_t constant = widened(d, bit_pattern(d));
    d->out->sets_flags = field(d, 30, 29) == 3;
    int8_t left = general_or_zero(d, RN),
           destination =
               (int8_t)(d->out->sets_flags ? general_or_zero(d, RD) : general_or_stack(d, RD));
    if (operation == OP_OR && left == OPERAND_IMMEDIATE)
        with_constant(d, OP_MOVE, destination, OPERAND_NONE, constant);
    else if (operation == OP_AND && constant == UINT32_MAX && !d->out->sets_flags)
        move(d, destination, left);
    else
        with_constant(d, operation, destination, left, constant);
    compare_if_dropped(d, OP_TEST);
}

static void move_wide(struct decoding *d) {
    int shift = 16 * (int)field(d, 22, 21);
    uint64_t part = field(d, 20, 5), value = bit(d, 30) ? part << shift : ~(part << shift);
    int8_t destination = general_or_zero(d, RD);
    if (!bit(d, 29))
        return with_constant(d, OP_MOVE, destination, OPERAND_NONE, widened(d, value));
    with_constant(d, OP_INSERT, destination, destination, (int64_t)part);
    d->out->shift = (int8_t)shift;
}

/* Shifts and widenings are all written as moves of a field of bits. */
static void move_bits(struct decoding *d) {
    enum { SIGNED, MERGING, UNSIGNED };
    int rotation = (int)field(d, 21, 16), width = (int)field(d, 15, 10) + 1;
    int shift = bits_of(d) - rotation;
    int8_t destination = general_or_zero(d, RD), left = general_or_zero(d, RN);
    if (field(d, 30, 29) == MERGING)
        compute(d, OP_OTHER, destination, destination, left);
    else if (!rotation && width >= 32)
        move(d, destination, left);
    else if (width > rotation || shift <= 0)
        compute(d, OP_OTHER, destination, left, OPERAND_NONE);
    else if (width >= 32 || width == rotation)
        with_constant(d, OP_SHIFT_LEFT, destination, left, shift);
    else /* a few bits, shifted: some multiple of a power of two, as after a mask */
        with_constant(d, OP_AND, destination, left, (int64_t)(ones(width) << shift));
}

static void take_address(struct decoding *d) {
    uint64_t unit = bit(d, 31) ? 4096 : 1;
    uint64_t distance = (uint64_t)(signed_field(d, 23, 5) * 4 + field(d, 30, 29)) * unit;
    compute(d, OP_ADDRESS, general_or_zero(d, RD), OPERAND_NONE, OPERAND_NONE);
    d->out->memory.in_image = true;
    d->out->memory.displacement = (int64_t)((d->out->address & -unit) + distance);
}

void decode_immediate_arithmetic(struct decoding *d) {
    switch (field(d, 25, 23)) {
    case 0:
    case 1:
        return take_address(d);
    case 2:
        return add_immediate(d);
    case 3: /* addg and subg change a pointer's tag too; min and max are here as well */
        return with_constant(d,
                             bit(d, 22)   ? OP_OTHER
                             : bit(d, 30) ? OP_SUBTRACT
                                          : OP_ADD,
                             general_or_stack(d, RD), general_or_stack(d, RN),
                             16 * (int64_t)field(d, 21, 16));
    case 4:
        return logic_with_immediate(d);
    case 5:
        return move_wide(d);
    case 6:
        return move_bits(d);
    default: /* extr */
        return compute(d, OP_OTHER, general_or_zero(d, RD), general_or_zero(d, RN),
                       general_or_zero(d, RM));
    }
}

static void add_registers(struct decoding *d) {
    int8_t source = general_or_zero(d, RM);
    enum opcode operation = bit(d, 30) ? OP_SUBTRACT : OP_ADD;
    if (bit(d, 21)) {
        compute(d, operation, destination_of_sum(d), general_or_stack(d, RN), source);
        d->out->shift = (int8_t)field(d, 12, 10);
        d->out->is_signed = bit(d, 15);
    } else {
        int amount = (int)field(d, 15, 10);
        compute(d, operation, general_or_zero(d, RD), general_or_zero(d, RN), source);
        d->out->sets_flags = bit(d, 29);
        d->out->shift = (int8_t)(field(d, 23, 22) ? -amount : amount);
    }
    compare_if_dropped(d, bit(d, 30) ? OP_COMPARE : OP_OTHER);
    if (bit(d, 21)) /* the source is widened first */
        d->out->flagged_size = 0;
}

static void logic_on_registers(struct decoding *d) {
    bool is_plain = !bit(d, 21) && !field(d, 15, 10);
    int8_t left = general_or_zero(d, RN), source = general_or_zero(d, RM);
    d->out->sets_flags = field(d, 30, 29) == 3;
    if (is_plain && LOGIC[field(d, 30, 29)] == OP_OR && left == OPERAND_IMMEDIATE)
        return move(d, general_or_zero(d, RD), source);
    compute(d, OP_OTHER, general_or_zero(d, RD), left, source);
    if (is_plain)
        compare_if_dropped(d, OP_TEST);
}

static void multiply(struct decoding *d) {
    bool is_high = bit(d, 22);
    compute(d,
            is_high      ? OP_OTHER
            : bit(d, 15) ? OP_MULTIPLY_SUBTRACT
                         : OP_MULTIPLY,
            general_or_zero(d, RD), general_or_zero(d, RN), general_or_zero(d, RM));
    d->out->second = (int8_t)(is_high ? OPERAND_NONE : reading(d, general_or_zero(d, RA)));
    d->out->latency = MULTIPLY_CYCLES;
}

void decode_register_arithmetic(struct decoding *d) {
    int8_t destination = general_or_zero(d, RD), left = general_or_zero(d, RN),
           source = general_or_zero(d, RM);
    if (!bit(d, 28))
        return bit(d, 24) ? add_registers(d) : logic_on_registers(d);
    if (bit(d, 24))
        return multiply(d);
    if (matches(d, 0x1fe00000, 0x1a400000)) { /* ccmp and ccmn */
        compute(d, OP_OTHER, OPERAND_NONE, left, (int8_t)(bit(d, 11) ? OPERAND_NONE : source));
        d->out->sets_flags = true;
    } else if (matches(d, 0x7fe00c00, 0x1a800000)) {
        compute(d, OP_SELECT, destination, left, source);
    } else if (matches(d, 0xffffc000, 0xdac10000) || matches(d, 0xfffffbe0, 0xdac143e0)) {
        d->out->operation = OP_NOP;                  /* signs a pointer, or checks or strips that */
    } else if (matches(d, 0xffe0fc00, 0x9ac01000)) { /* irg, which only tags one */
        move(d, general_or_stack(d, RD), general_or_stack(d, RN));
    } else {
        bool has_one_source = matches(d, 0x5fe00000, 0x5ac00000);
        compute(d, OP_OTHER, destination, left, (int8_t)(has_one_source ? OPERAND_NONE : source));
        d->out->sets_flags = bit(d, 29);
        d->out->latency = matches(d, 0x7fe0f800, 0x1ac00800) ? DIVIDE_CYCLES : 1;
    }
}
