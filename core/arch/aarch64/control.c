/* Branches, calls and system instructions. */
#include "core/arch/aarch64/decode.h"

#include <inttypes.h>

enum { ZEROED_BLOCK = 64 };

static void go_to(struct decoding *d, enum opcode operation, int64_t instructions) {
    d->out->operation = operation;
    d->out->has_immediate = true;
    d->out->immediate = (int64_t)(d->out->address + (uint64_t)instructions * d->out->length);
}

/* A state's carry is a subtraction's borrow, which is the opposite of Arm's flag. */
static uint32_t states_taken(unsigned condition) {
    const uint32_t zero = ~STATES_UNEQUAL, sign = 0xcccccccc, borrow = 0xf0f0f0f0,
                   overflow = 0xff00ff00, less = sign ^ overflow;
    const uint32_t conditions[] = {zero,  ~borrow,       sign, overflow, ~(borrow | zero),
                                   ~less, ~(less | zero)};
    if (condition / 2 == G_N_ELEMENTS(conditions))
        return UINT32_MAX;
    return condition & 1 ? ~conditions[condition / 2] : conditions[condition / 2];
}

static void call(struct decoding *d) {
    d->out->operation = OP_CALL;
    d->out->writes = architecture_aarch64.clobbered;
    d->out->sets_flags = true;
}

static void go_to_register(struct decoding *d) {
    enum { BR, BLR, RET };
    unsigned kind = field(d, 23, 21);
    if (kind > RET) {
        d->out->operation = OP_HALT;
        return;
    }
    d->out->operation = kind == RET ? OP_RETURN : OP_JUMP;
    if (kind == BLR)
        call(d);
    d->out->destination = reading(d, general_or_zero(d, RN));
    if (kind == RET)
        SAY(d, "ret");
    else
        SAY(d, "%s x%u", kind == BLR ? "blr" : "br", field(d, 9, 5));
}

static void take_system(struct decoding *d) {
    int8_t named = general_or_zero(d, RT);
    if (matches(d, 0xfffff01f, 0xd503201f)) {
        /* Hints. Those that sign and check the return address leave it meaning the same. */
        d->out->operation = OP_NOP;
    } else if (matches(d, 0xffffffe0, 0xd53bd040) && named >= 0) {
        d->out->operation = OP_ADDRESS;
        d->out->destination = writing(d, named);
        d->out->memory.in_thread = true;
    } else if ((matches(d, 0xffffffe0, 0xd50b7420) || matches(d, 0xffffffe0, 0xd50b7480)) &&
               named >= 0) {
        /* This is how memset clears a line. */
        take_access(d, ACCESS_WRITE, ZEROED_BLOCK, 0);
        d->out->memory.base = named;
        SAY(d, "dc %szva, x%d", bit(d, 7) ? "g" : "", named);
    } else if (bit(d, 21)) {
        writing(d, named);
    } else {
        reading(d, named);
        d->out->sets_flags = true;
    }
}

void decode_control(struct decoding *d) {
    struct instruction *out = d->out;
    if (matches(d, 0x7c000000, 0x14000000)) {
        go_to(d, OP_JUMP, signed_field(d, 25, 0));
        if (bit(d, 31))
            call(d);
        SAY(d, "%s 0x%" PRIx64, bit(d, 31) ? "bl" : "b", (uint64_t)out->immediate);
    } else if (matches(d, 0xff000000, 0x54000000)) {
        go_to(d, OP_BRANCH, signed_field(d, 23, 5));
        out->taken_in = states_taken(field(d, 3, 0));
    } else if (matches(d, 0x7e000000, 0x34000000)) { /* cbz and cbnz */
        go_to(d, OP_BRANCH, signed_field(d, 23, 5));
        out->source = (int8_t)MAX(reading(d, general_or_zero(d, RT)), OPERAND_NONE);
        out->taken_in = out->source < 0 ? 0 : states_taken(bit(d, 24));
        out->flagged_size = 4 << bit(d, 31);
    } else if (matches(d, 0x7e000000, 0x36000000)) { /* tbz and tbnz */
        go_to(d, OP_BRANCH, signed_field(d, 18, 5));
        reading(d, general_or_zero(d, RT));
    } else if (matches(d, 0xfe000000, 0xd6000000)) {
        go_to_register(d);
    } else if (matches(d, 0xffc00000, 0xd5000000)) {
        take_system(d);
    } else if (matches(d, 0xffe0001f, 0xd4000001)) { /* svc */
        writing(d, X0);
    } else if (matches(d, 0xff000000, 0xd4000000)) {
        out->operation = OP_HALT;
    } else {
        forget_registers(d);
    }
}
