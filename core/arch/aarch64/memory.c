/* Loads and stores of one register or a pair. */
#include "core/arch/aarch64/decode.h"

enum { TAG_GRANULE = 16 };

/* What the size and opc bits ask for. */
struct transfer {
    bool loads, prefetches, is_signed;
    unsigned size, register_bytes;
    int8_t operand;
};

static struct transfer transfer_of(const struct decoding *d) {
    unsigned size = 1U << field(d, 31, 30), opc = field(d, 23, 22);
    if (bit(d, 26)) {
        size = opc & 2 ? 16 : size;
        return (struct transfer){opc & 1, false, false, size, size, vector(d, RT)};
    }
    bool prefetches = size == WORD_SIZE && opc == 2;
    return (struct transfer){
        opc, prefetches, opc >= 2, size, opc == 2 ? WORD_SIZE : size, general_or_zero(d, RT)};
}

static void transfer(struct decoding *d, struct transfer what, int64_t displacement) {
    struct instruction *out = d->out;
    take_access(d, what.loads ? ACCESS_READ : ACCESS_WRITE, what.prefetches ? 1 : what.size,
                displacement);
    out->operation = what.prefetches ? OP_PREFETCH : OP_MOVE;
    out->is_signed = what.is_signed;
    if (what.prefetches)
        return;
    out->destination = (int8_t)(what.loads ? writing(d, what.operand) : OPERAND_MEMORY);
    out->source = (int8_t)(what.loads ? OPERAND_MEMORY : reading(d, what.operand));
}

/* `middle` is what comes between ld or st and the size. */
static void say_transfer(const struct decoding *d, struct transfer what, const char *middle) {
    static const char *const sizes[] = {[1] = "b", [2] = "h", [4] = "w"};
    bool names_size = what.operand < V0 && what.size < (what.is_signed ? WORD_SIZE : 4);
    if (what.prefetches) {
        SAY(d, "prf%sm #%u, ", *middle == 'u' ? "u" : "", field(d, 4, 0));
    } else {
        SAY(d, "%s%s%s%s ", what.loads ? "ld" : "st", middle, what.is_signed ? "s" : "",
            names_size ? sizes[what.size] : "");
        say_register(d, what.operand, what.register_bytes);
    }
    say_address(d);
}

static void at_literal(struct decoding *d) {
    unsigned opc = field(d, 31, 30), size = bit(d, 26) ? 4U << MIN(opc, 2) : 4U << (opc & 1);
    struct transfer what = {true, false, false, size, size, vector(d, RT)};
    if (!bit(d, 26))
        what = (struct transfer){
            true, opc == 3, opc == 2, size, opc ? WORD_SIZE : 4, general_or_zero(d, RT)};
    transfer(d, what, (int64_t)(d->out->address + 4 * (uint64_t)signed_field(d, 23, 5)));
    d->out->memory.base = NONE;
    d->out->memory.in_image = true;
    say_transfer(d, what, "r");
}

static void at_index(struct decoding *d, struct transfer what) {
    struct memory_operand *memory = &d->out->memory;
    transfer(d, what, 0);
    memory->index = (int8_t)MAX(general_or_zero(d, RM), NONE);
    memory->scale = bit(d, 12) ? what.size : 1;
    memory->widening = bit(d, 13) ? WHOLE_WORD : bit(d, 15) ? SIGNED_HALF : UNSIGNED_HALF;
    say_transfer(d, what, "r");
}

static void at_signed_pointer(struct decoding *d) {
    int64_t displacement = ((int64_t)field(d, 20, 12) - 512 * (int64_t)bit(d, 22)) * WORD_SIZE;
    struct transfer what = {true, false, false, WORD_SIZE, WORD_SIZE, general_or_zero(d, RT)};
    transfer(d, what, displacement);
    step_base(d, bit(d, 11) ? displacement : 0);
    say_transfer(d, what, bit(d, 23) ? "rab" : "raa");
}

static void one_register(struct decoding *d) {
    enum { UNSCALED, POST_INDEX, UNPRIVILEGED, PRE_INDEX };
    static const char *const middles[] = {"ur", "r", "tr", "r"};
    struct transfer what = transfer_of(d);
    unsigned mode = field(d, 11, 10);
    int64_t offset = signed_field(d, 20, 12);
    if (bit(d, 24)) {
        transfer(d, what, (int64_t)field(d, 21, 10) * what.size);
        say_transfer(d, what, "r");
    } else if (!bit(d, 21)) {
        transfer(d, what, mode == POST_INDEX ? 0 : offset);
        step_base(d, mode & 1 ? offset : 0);
        say_transfer(d, what, middles[mode]);
    } else if (mode == 2) {
        at_index(d, what);
    } else if (bit(d, 26)) {
        forget_registers(d);
    } else if (mode) {
        at_signed_pointer(d);
    } else {
        decode_atomic(d);
    }
}

static void pair(struct decoding *d) {
    enum { NON_TEMPORAL, POST_INDEX, OFFSET, PRE_INDEX };
    struct instruction *out = d->out;
    unsigned opc = field(d, 31, 30), mode = field(d, 24, 23);
    if (opc == 3)
        return forget_registers(d);
    bool loads = bit(d, 22), is_vector = bit(d, 26), tags = !is_vector && opc == 1 && !loads;
    unsigned half = is_vector ? 4U << opc : opc == 2 || tags ? WORD_SIZE : 4;
    unsigned register_bytes = is_vector || !opc ? half : WORD_SIZE;
    int8_t first = (int8_t)(is_vector ? vector(d, RT) : general_or_zero(d, RT)),
           second = (int8_t)(is_vector ? vector(d, RT2) : general_or_zero(d, RT2));
    int64_t offset = signed_field(d, 21, 15) * (tags ? TAG_GRANULE : half);
    transfer(d, (struct transfer){loads, false, half < register_bytes, 2 * half, 0, first},
             mode == POST_INDEX ? 0 : offset);
    step_base(d, mode & 1 ? offset : 0);
    out->second = second;
    if (loads)
        writing(d, second);
    else
        reading(d, second);
    SAY(d, "%s%sp%s ", loads ? "ld" : "st",
        tags                   ? "g"
        : mode == NON_TEMPORAL ? "n"
                               : "",
        out->is_signed ? "sw" : "");
    say_register(d, first, register_bytes);
    say_register(d, second, register_bytes);
    say_address(d);
}

/* Only those that also clear their granules touch data. */
static void tags(struct decoding *d) {
    enum { LOAD_OR_BULK, POST_INDEX };
    unsigned mode = field(d, 11, 10);
    int64_t offset = signed_field(d, 20, 12) * TAG_GRANULE;
    if (mode == LOAD_OR_BULK) {
        writing(d, (int8_t)(bit(d, 22) ? general_or_zero(d, RT) : OPERAND_NONE));
    } else if (bit(d, 22)) {
        take_access(d, ACCESS_WRITE, TAG_GRANULE << bit(d, 23), mode == POST_INDEX ? 0 : offset);
        step_base(d, mode & 1 ? offset : 0);
        SAY(d, "stz%sg ", bit(d, 23) ? "2" : "");
        say_register(d, general_or_stack(d, RT), WORD_SIZE);
        say_address(d);
    } else if (mode & 1 && offset) {
        writing(d, general_or_stack(d, RN));
    }
}

/* The three steps of a memcpy or memset in hardware. Rd points at what they write. */
static void copy_or_set(struct decoding *d) {
    bool sets = field(d, 23, 22) == 3;
    take_access(d, ACCESS_WRITE, 1, 0);
    d->out->operation = OP_REPEAT;
    d->out->sets_flags = true;
    d->out->memory.base = writing(d, general_or_zero(d, RD));
    writing(d, general_or_zero(d, RN));
    writing(d, (int8_t)(sets ? OPERAND_NONE : general_or_zero(d, RS)));
    SAY(d, sets ? "set " : "cpy ");
    say_address(d);
}

void decode_memory(struct decoding *d) {
    if (matches(d, 0x38000000, 0x38000000)) {
        one_register(d);
    } else if (matches(d, 0x38000000, 0x28000000)) {
        pair(d);
    } else if (matches(d, 0x3b000000, 0x18000000)) {
        at_literal(d);
    } else if (matches(d, 0xbe000000, 0x0c000000)) {
        decode_structures(d);
    } else if (matches(d, 0x3f000000, 0x08000000)) {
        decode_exclusive(d);
    } else if (matches(d, 0x3f200c00, 0x19000000)) {
        transfer(d, transfer_of(d), signed_field(d, 20, 12));
        say_transfer(d, transfer_of(d), field(d, 23, 22) ? "apur" : "lur");
    } else if (matches(d, 0xff200000, 0xd9200000)) {
        tags(d);
    } else if (matches(d, 0xfb200c00, 0x19000400)) {
        copy_or_set(d);
    } else {
        forget_registers(d);
    }
}
