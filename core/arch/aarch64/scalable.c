/* SVE. The code does not tell the machine's vector length, so sizes are those of the shortest. */
#include "core/arch/aarch64/decode.h"

enum { VECTOR = 16, PREDICATE = VECTOR / 8, ARITHMETIC_CYCLES = 2 };

/* Sizes are given as shifts. */
struct elements {
    bool loads;
    unsigned in_memory, in_register;
    unsigned count; /* of registers; 0 for a prefetch */
};

static void take_elements(struct decoding *d, struct elements what, unsigned size) {
    take_access(d, what.loads ? ACCESS_READ : ACCESS_WRITE, what.count ? size : 1, 0);
    d->out->operation = what.count ? OP_OTHER : OP_PREFETCH;
    for (unsigned i = 0; i < what.count; i++) {
        int8_t number = (int8_t)(V0 + (field(d, 4, 0) + i) % 32);
        if (what.loads)
            writing(d, number);
        else
            reading(d, number);
    }
    if (!what.count) {
        SAY(d, "prf%c ", "bhwd"[what.in_memory]);
        return;
    }
    SAY(d, "%s%u%c ", what.loads ? "ld" : "st", what.count, "bhwd"[what.in_memory]);
    say_list(d, 'z', what.count, (char[]){"bhsd"[what.in_register], 0});
    SAY(d, ", p%u, ", field(d, 12, 10));
}

static void index_by_register(struct decoding *d, unsigned shift) {
    d->out->memory.index = (int8_t)MAX(general_or_zero(d, RM), NONE);
    d->out->memory.scale = 1U << shift;
}

/* An immediate counts whole accesses. */
static void contiguous(struct decoding *d, struct elements what, bool is_indexed) {
    unsigned size = what.count * (VECTOR >> what.in_register << what.in_memory);
    take_elements(d, what, size);
    d->out->memory.is_scalable = true;
    if (what.count > 1 && what.loads) {
        d->out->destination = vector(d, RT);
        d->out->dealt_bytes = 1U << what.in_memory;
    }
    if (is_indexed)
        index_by_register(d, what.in_memory);
    else if (what.count)
        d->out->memory.displacement = signed_field(d, 19, 16) * size;
    else
        d->out->memory.displacement = signed_field(d, 21, 16) * VECTOR;
    say_address(d);
}

/* The sizes that the dtype bits stand for. Those above the diagonal widen with the sign. */
static struct elements loaded_as(unsigned type) {
    unsigned high = type >> 2, low = type & 3;
    return high <= low ? (struct elements){true, high, low, 1}
                       : (struct elements){true, 3 - high, 3 - low, 1};
}

static void contiguous_load(struct decoding *d) {
    enum { REPLICATED_INDEXED, REPLICATED, STRUCTURES_INDEXED = 6, STRUCTURES };
    unsigned form = field(d, 15, 13), size = field(d, 24, 23), number = field(d, 22, 21);
    if (form >= STRUCTURES_INDEXED) {
        contiguous(d, (struct elements){true, size, size, number + 1}, form != STRUCTURES);
    } else if (form > REPLICATED) {
        contiguous(d, loaded_as(field(d, 24, 21)), !bit(d, 15));
    } else {
        unsigned bytes = VECTOR << (number & 1);
        take_elements(d, (struct elements){true, size, size, 1}, bytes);
        if (form == REPLICATED)
            d->out->memory.displacement = signed_field(d, 19, 16) * bytes;
        else
            index_by_register(d, size);
        say_address(d);
    }
}

static void by_vector_index(struct decoding *d, struct elements what, bool is_scaled,
                            enum widening widening) {
    take_elements(d, what, 1U << what.in_memory);
    d->out->memory.index = vector(d, RM);
    d->out->memory.scale = is_scaled ? 1U << what.in_memory : 1;
    d->out->memory.widening = widening;
    say_address(d);
}

/* The lanes hold the addresses, to which a register or an immediate is added. */
static void by_vector_base(struct decoding *d, struct elements what, bool adds_register) {
    struct memory_operand *memory = &d->out->memory;
    take_elements(d, what, 1U << what.in_memory);
    memory->index = vector(d, RN);
    memory->scale = 1;
    memory->base = (int8_t)(adds_register ? MAX(general_or_zero(d, RM), NONE) : NONE);
    memory->displacement = adds_register ? 0 : (int64_t)field(d, 20, 16) << what.in_memory;
    say_address(d);
}

static void whole_register(struct decoding *d, bool loads) {
    bool is_vector = bit(d, 14);
    int64_t size = is_vector ? VECTOR : PREDICATE;
    take_access(d, loads ? ACCESS_READ : ACCESS_WRITE, size,
                (signed_field(d, 21, 16) * 8 + field(d, 12, 10)) * size);
    d->out->memory.is_scalable = true;
    if (is_vector && loads)
        writing(d, vector(d, RT));
    else if (is_vector)
        reading(d, vector(d, RT));
    SAY(d, "%s %c%u, ", loads ? "ldr" : "str", is_vector ? 'z' : 'p', field(d, 4, 0));
    say_address(d);
}

static void broadcast(struct decoding *d) {
    struct elements what = loaded_as(field(d, 24, 23) << 2 | field(d, 14, 13));
    take_elements(d, what, 1U << what.in_memory);
    d->out->memory.displacement = (int64_t)field(d, 21, 16) << what.in_memory;
    say_address(d);
}

static void gather(struct decoding *d) {
    bool is_wide = bit(d, 30);
    unsigned size = field(d, 24, 23), form = field(d, 22, 21);
    struct elements what = {true, size, 2 + is_wide, 1}, prefetch = {true, field(d, 14, 13), 0, 0};
    if (!is_wide && size == 3 && !bit(d, 15))
        return bit(d, 22) ? contiguous(d, prefetch, false) : whole_register(d, true);
    if (!bit(d, 15) || (is_wide && form >= 2)) {
        enum widening widening = bit(d, 15) ? WHOLE_WORD : bit(d, 22) ? SIGNED_HALF : UNSIGNED_HALF;
        return by_vector_index(d, !size && bit(d, 21) ? prefetch : what, bit(d, 21), widening);
    }
    if (form >= 2)
        return broadcast(d);
    prefetch.in_memory = size;
    if (!form && field(d, 14, 13) == 3)
        by_vector_base(d, prefetch, false);
    else if (!form && !is_wide && bit(d, 14))
        contiguous(d, prefetch, true);
    else
        by_vector_base(d, what, !form);
}

static void store(struct decoding *d) {
    enum { STREAMING_SCATTER = 1, INDEXED, STRUCTURES_INDEXED, WIDE_SCATTER = 5, IMMEDIATE = 7 };
    unsigned form = field(d, 15, 13), size = field(d, 24, 23), low = field(d, 22, 21);
    struct elements scattered = {false, size, 3 - bit(d, 22), 1};
    if (field(d, 24, 22) == 6 && !(form & 5))
        whole_register(d, false);
    else if (form == STRUCTURES_INDEXED || (form == IMMEDIATE && bit(d, 20)))
        contiguous(d, (struct elements){false, size, size, low + 1}, form != IMMEDIATE);
    else if ((form == INDEXED || form == IMMEDIATE) && low >= size)
        contiguous(d, (struct elements){false, size, low, 1}, form == INDEXED);
    else if (form == STREAMING_SCATTER)
        by_vector_base(d, scattered, true);
    else if (form == WIDE_SCATTER && low >= 2)
        by_vector_base(d, (struct elements){false, size, 3 - bit(d, 21), 1}, false);
    else if (form == WIDE_SCATTER)
        by_vector_index(d, scattered, bit(d, 21), WHOLE_WORD);
    else if ((form & 5) == 4)
        by_vector_index(d, scattered, bit(d, 21), bit(d, 14) ? SIGNED_HALF : UNSIGNED_HALF);
    else
        forget_registers(d);
}

/* `bytes` is what the shortest vector would give. */
static void count(struct decoding *d, enum opcode operation, int8_t destination, int8_t left,
                  int64_t bytes) {
    d->out->destination = writing(d, destination);
    d->out->operation = destination < 0 ? OP_OTHER : operation;
    d->out->left = reading(d, left);
    d->out->source = OPERAND_SCALABLE;
    d->out->immediate = bytes;
    d->out->latency = 1;
}

/* The counts and the last elements that go to a general register. */
static bool writes_general(const struct decoding *d) {
    return matches(d, 0xff20e000, 0x0420e000) || matches(d, 0xff2ee000, 0x0520a000) ||
           matches(d, 0xff38c000, 0x25208000) || matches(d, 0xff38f800, 0x25288800) ||
           matches(d, 0xff20f000, 0x04205000);
}

static void compute(struct decoding *d) {
    enum { ALL_LANES = 31 };
    int8_t general = general_or_zero(d, RD);
    int64_t lanes = (int64_t)(VECTOR >> field(d, 23, 22)) * (field(d, 19, 16) + 1);
    bool counts = field(d, 9, 5) == ALL_LANES;
    if (matches(d, 0xffa0f000, 0x04205000)) {
        count(d, OP_ADD, general_or_stack(d, RD), general_or_stack(d, RM),
              signed_field(d, 10, 5) * (bit(d, 22) ? PREDICATE : VECTOR));
    } else if (matches(d, 0xfffff800, 0x04bf5000)) {
        count(d, OP_MOVE, general, OPERAND_NONE, signed_field(d, 10, 5) * VECTOR);
    } else if (matches(d, 0xff30fc00, 0x0420e000) && counts) {
        count(d, OP_MOVE, general, OPERAND_NONE, lanes);
    } else if (matches(d, 0xff30f800, 0x0430e000) && counts) {
        count(d, bit(d, 10) ? OP_SUBTRACT : OP_ADD, general, general, lanes);
    } else if (writes_general(d)) {
        writing(d, reading(d, general));
    } else if (matches(d, 0xfe000000, 0x24000000) && !matches(d, 0xff20c000, 0x2520c000) &&
               !matches(d, 0xff38f800, 0x25288000)) {
        d->out->sets_flags = true; /* it gives a predicate */
    } else {
        /* Most forms overwrite their first source. */
        if (!bit(d, 21) || matches(d, 0xff200000, 0x65200000))
            reading(d, vector(d, RD));
        writing(d, vector(d, RD));
        reading(d, vector(d, RN));
        if (bit(d, 21))
            reading(d, vector(d, RM));
        d->out->packed = true;
        d->out->latency = ARITHMETIC_CYCLES;
    }
}

void decode_scalable(struct decoding *d) {
    if (!bit(d, 31))
        compute(d);
    else if (!bit(d, 29))
        gather(d);
    else if (bit(d, 30))
        store(d);
    else
        contiguous_load(d);
}
