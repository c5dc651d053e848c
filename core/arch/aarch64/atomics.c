/* Ordered and exclusive loads and stores, and the atomics of the Large System Extensions. */
#include "core/arch/aarch64/decode.h"

enum { ACCESS_ALL = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC };

static unsigned size_of(const struct decoding *d) {
    return 1U << field(d, 31, 30);
}

static void say_mnemonic(const struct decoding *d, const char *start, bool acquires, bool releases,
                         const char *end, unsigned size) {
    SAY(d, "%s%s%s%s%s ", start, acquires ? "a" : "", releases ? "l" : "", end,
        size == 1   ? "b"
        : size == 2 ? "h"
                    : "");
}

/* As on x86-64, where they are plain moves, these wait for no other core's line to be owned. */
static void ordered(struct decoding *d, bool loads, const char *name) {
    int8_t operand = general_or_zero(d, RT);
    take_access(d, loads ? ACCESS_READ : ACCESS_WRITE, size_of(d), 0);
    d->out->operation = OP_MOVE;
    d->out->destination = (int8_t)(loads ? writing(d, operand) : OPERAND_MEMORY);
    d->out->source = (int8_t)(loads ? OPERAND_MEMORY : reading(d, operand));
    say_mnemonic(d, name, false, false, "", size_of(d));
    say_register(d, operand, size_of(d));
    say_address(d);
}

void decode_atomic(struct decoding *d) {
    enum { SWP = 8, LDAPR = 12 };
    static const char *const names[] = {"ldadd",  "ldclr",  "ldeor",  "ldset", "ldsmax",
                                        "ldsmin", "ldumax", "ldumin", "swp"};
    unsigned kind = field(d, 15, 12);
    if (kind == LDAPR)
        return ordered(d, true, "ldapr");
    if (kind > SWP) { /* ld64b among them, which fills eight registers */
        forget_registers(d);
        d->out->writes |= (UINT64_C(0xff) << field(d, 4, 0)) & (register_bit(SP) - 1);
        return;
    }
    take_access(d, ACCESS_ALL, size_of(d), 0);
    d->out->write_kind = kind == SWP ? WRITE_EXCHANGE : WRITE_UPDATE;
    d->out->latency = 1;
    reading(d, general_or_zero(d, RS));
    writing(d, general_or_zero(d, RT));
    say_mnemonic(d, names[kind], bit(d, 23), bit(d, 22), "", size_of(d));
    say_register(d, general_or_zero(d, RS), size_of(d));
    say_register(d, general_or_zero(d, RT), size_of(d));
    say_address(d);
}

static int8_t nth_from(const struct decoding *d, enum place at, int n) {
    int number = general_or_stack(d, at) + n;
    return (int8_t)(number < SP ? number : OPERAND_IMMEDIATE);
}

static void compare_and_swap(struct decoding *d, int count, unsigned size) {
    take_access(d, ACCESS_ALL, count * size, 0);
    d->out->write_kind = WRITE_EXCHANGE;
    say_mnemonic(d, count == 2 ? "casp" : "cas", bit(d, 22), bit(d, 15), "", size);
    for (int i = 0; i < count; i++) {
        writing(d, reading(d, nth_from(d, RS, i)));
        say_register(d, nth_from(d, RS, i), size);
    }
    for (int i = 0; i < count; i++)
        say_register(d, reading(d, nth_from(d, RT, i)), size);
    say_address(d);
}

/* Whether the value was computed from the old one does not show, so a store counts as a swap. */
static void exclusive(struct decoding *d, int count) {
    static const enum place places[] = {RT, RT2};
    bool loads = bit(d, 22);
    take_access(d, (loads ? ACCESS_READ : ACCESS_WRITE) | ACCESS_ATOMIC, count * size_of(d), 0);
    d->out->is_exclusive = true;
    say_mnemonic(d, loads ? "ld" : "st", loads && bit(d, 15), !loads && bit(d, 15),
                 count == 2 ? "xp" : "xr", size_of(d));
    if (!loads) {
        d->out->write_kind = WRITE_EXCHANGE;
        say_register(d, writing(d, general_or_zero(d, RS)), 4);
    }
    for (int i = 0; i < count; i++) {
        int8_t operand = general_or_zero(d, places[i]);
        say_register(d, loads ? writing(d, operand) : reading(d, operand), size_of(d));
    }
    if (loads && count == 1) {
        d->out->operation = OP_MOVE;
        d->out->destination = writing(d, general_or_zero(d, RT));
        d->out->source = OPERAND_MEMORY;
    }
    say_address(d);
}

void decode_exclusive(struct decoding *d) {
    static const char *const ordered_names[] = {"stllr", "stlr", "ldlar", "ldar"};
    if (bit(d, 23) && bit(d, 21))
        compare_and_swap(d, 1, size_of(d));
    else if (bit(d, 23))
        ordered(d, bit(d, 22), ordered_names[2 * bit(d, 22) + bit(d, 15)]);
    else if (bit(d, 21) && !bit(d, 31))
        compare_and_swap(d, 2, 4U << bit(d, 30));
    else
        exclusive(d, 1 + bit(d, 21));
}
