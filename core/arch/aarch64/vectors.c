/* Floating-point and NEON arithmetic. The analysis needs its registers and rough latencies, and
 * the moves that carry a pointer through a vector register. */
#include "core/arch/aarch64/decode.h"

enum { SIMPLE_CYCLES = 2, MULTIPLY_CYCLES = 4, DIVIDE_CYCLES = 12 };

static void move(struct decoding *d, int8_t destination, int8_t source) {
    d->out->destination = writing(d, destination);
    d->out->source = reading(d, source);
    d->out->operation = d->out->destination == OPERAND_NONE ? OP_OTHER : OP_MOVE;
    d->out->latency = 0;
}

static void convert(struct decoding *d) {
    unsigned opcode = field(d, 18, 16);
    bool to_vector = opcode == 2 || opcode == 3 || opcode == 7;
    int8_t destination = (int8_t)(to_vector ? vector(d, RD) : general_or_zero(d, RD)),
           source = (int8_t)(to_vector ? general_or_zero(d, RN) : vector(d, RN));
    if (opcode >= 6 && !field(d, 20, 19))
        return move(d, destination, source);
    writing(d, destination);
    reading(d, source);
    d->out->sets_flags = opcode == 6 && field(d, 20, 19) == 3; /* fjcvtzs */
}

static void compute_on_scalars(struct decoding *d) {
    if (!bit(d, 24) && (!bit(d, 21) || !field(d, 15, 10)))
        return convert(d);
    if (matches(d, 0xff3ffc00, 0x1e204000))
        return move(d, vector(d, RD), vector(d, RN));
    bool is_fused = bit(d, 24), has_one = !is_fused && field(d, 14, 10) == 0x10;
    bool is_constant = !is_fused && field(d, 12, 10) == 4;
    d->out->sets_flags = !is_fused && (field(d, 13, 10) == 8 || field(d, 11, 10) == 1);
    if (!d->out->sets_flags)
        writing(d, vector(d, RD));
    if (!is_constant)
        reading(d, vector(d, RN));
    if (!is_constant && !has_one && !matches(d, 0xff20fc0f, 0x1e202008)) /* fcmp with 0 */
        reading(d, vector(d, RM));
    if (is_fused)
        reading(d, vector(d, RA));
    if (is_fused || matches(d, 0xff207c00, 0x1e200800))
        d->out->latency = MULTIPLY_CYCLES;
    else if (matches(d, 0xff20fc00, 0x1e201800) || matches(d, 0xff3ffc00, 0x1e21c000))
        d->out->latency = DIVIDE_CYCLES;
}

/* dup, ins, smov and umov. */
static void copy_lane(struct decoding *d) {
    enum { DUP_GENERAL = 1, INS_GENERAL = 3, SMOV = 5, UMOV = 7, FIRST_WORD = 8 };
    unsigned kind = bit(d, 29) || bit(d, 28) ? 0 : field(d, 14, 11);
    if (kind == UMOV && field(d, 20, 16) == FIRST_WORD)
        return move(d, general_or_zero(d, RD), vector(d, RN));
    writing(d, (int8_t)(kind == SMOV || kind == UMOV ? general_or_zero(d, RD) : vector(d, RD)));
    reading(d, (int8_t)(kind == DUP_GENERAL || kind == INS_GENERAL ? general_or_zero(d, RN)
                                                                   : vector(d, RN)));
    if (bit(d, 29) || kind == INS_GENERAL)
        reading(d, vector(d, RD));
}

/* fmla, mla, the widening and dot products that add up, and the selections of bits. */
static bool accumulates(const struct decoding *d) {
    static const uint32_t forms[][2] = {{0xbf20fc00, 0x0e20cc00}, {0x9f20fc00, 0x0e209400},
                                        {0x9f20dc00, 0x0e208000}, {0x9f20fc00, 0x0e009400},
                                        {0xaf00b400, 0x0f001000}, {0xbf20fc00, 0x2e201c00},
                                        {0x9f3ffc00, 0x0e206800}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (matches(d, forms[i][0], forms[i][1]))
            return !matches(d, 0xbfe0fc00, 0x2e201c00); /* eor */
    return false;
}

static void compute_on_lanes(struct decoding *d) {
    if (matches(d, 0x8fe08400, 0x0e000400))
        return copy_lane(d);
    if (matches(d, 0xbfe0fc00, 0x0ea01c00) && vector(d, RN) == vector(d, RM))
        return move(d, vector(d, RD), vector(d, RN));
    writing(d, vector(d, RD));
    if (matches(d, 0x9ff80400, 0x0f000400)) /* a constant */
        return;
    bool has_one = matches(d, 0x8f200c00, 0x0e200800) || matches(d, 0x8f800400, 0x0f000400);
    bool only_shuffles = matches(d, 0x9f208400, 0x0e000000);
    reading(d, vector(d, RN));
    if (!has_one)
        reading(d, vector(d, RM));
    if (accumulates(d))
        reading(d, vector(d, RD));
    d->out->packed = !bit(d, 28) && !only_shuffles;
    if (matches(d, 0xbfa0fc00, 0x2e20fc00) || matches(d, 0xbfbffc00, 0x2ea1f800))
        d->out->latency = DIVIDE_CYCLES;
}

void decode_vector_arithmetic(struct decoding *d) {
    d->out->latency = SIMPLE_CYCLES;
    if (matches(d, 0x50000000, 0x10000000))
        compute_on_scalars(d);
    else
        compute_on_lanes(d);
}
