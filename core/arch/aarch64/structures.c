/* NEON's ld1 to ld4 and st1 to st4, which move several registers or one lane of each. */
#include "core/arch/aarch64/decode.h"

static const char *lanes_of_register(const struct decoding *d) {
    static const char *const lanes[] = {"8b", "16b", "4h", "8h", "2s", "4s", "1d", "2d"};
    return lanes[2 * field(d, 11, 10) + bit(d, 30)];
}

static void take_registers(struct decoding *d, unsigned count, unsigned each, bool keeps_lanes) {
    bool loads = bit(d, 22), steps = bit(d, 23);
    int8_t step = general_or_zero(d, RM);
    take_access(d, loads ? ACCESS_READ : ACCESS_WRITE, count * each, 0);
    for (unsigned i = 0; i < count; i++) {
        int8_t number = (int8_t)(V0 + (field(d, 4, 0) + i) % 32);
        if (loads)
            writing(d, number);
        if (!loads || keeps_lanes)
            reading(d, number);
    }
    if (steps && step == OPERAND_IMMEDIATE)
        step_base(d, (int64_t)count * each);
    SAY(d, ", ");
    say_address(d);
    if (steps && step >= 0) {
        writing(d, d->out->memory.base);
        SAY(d, ", x%d", step);
        reading(d, step);
    }
}

static void whole_registers(struct decoding *d) {
    static const struct {
        uint8_t count, interleaved;
    } forms[16] = {[0] = {4, 4}, [2] = {4, 1}, [4] = {3, 3}, [6] = {3, 1},
                   [7] = {1, 1}, [8] = {2, 2}, [10] = {2, 1}};
    unsigned form = field(d, 15, 12);
    if (!forms[form].count)
        return forget_registers(d);
    SAY(d, "%s%u ", bit(d, 22) ? "ld" : "st", forms[form].interleaved);
    say_list(d, 'v', forms[form].count, lanes_of_register(d));
    take_registers(d, forms[form].count, 8U << bit(d, 30), false);
    if (forms[form].interleaved > 1 && bit(d, 22)) {
        d->out->destination = vector(d, RT);
        d->out->dealt_bytes = 1U << field(d, 11, 10);
    }
}

static void one_lane(struct decoding *d) {
    enum { WORDS = 2, REPLICATED = 3 };
    unsigned count = (bit(d, 13) << 1 | bit(d, 21)) + 1, kind = field(d, 15, 14);
    unsigned shift = kind == REPLICATED ? field(d, 11, 10) : kind + (kind == WORDS && bit(d, 10));
    SAY(d, "%s%u%s ", bit(d, 22) ? "ld" : "st", count, kind == REPLICATED ? "r" : "");
    if (kind == REPLICATED) {
        say_list(d, 'v', count, lanes_of_register(d));
    } else {
        say_list(d, 'v', count, (char[]){"bhsd"[shift], 0});
        SAY(d, "[%u]", (bit(d, 30) << 3 | field(d, 12, 10)) >> shift);
    }
    take_registers(d, count, 1U << shift, kind != REPLICATED);
}

void decode_structures(struct decoding *d) {
    if (bit(d, 24))
        one_lane(d);
    else
        whole_registers(d);
}
