/* The decoder's parts, one for each group of encodings. It is ours because no C library gives the
 * operands of the LSE atomics. Bit positions and names are the Arm manual's. */
#pragma once
#include "core/arch/aarch64/registers.h"
#include "core/arch/instruction.h"
#include "core/recording/records.h"

bool aarch64_decode(const uint8_t *bytes, size_t available, uint64_t address,
                    struct instruction *instruction);
char *aarch64_text(const uint8_t *bytes, size_t available, uint64_t address);

struct decoding {
    uint32_t word;
    struct instruction *out;
    GString *text; /* NULL unless it is wanted. Only accesses and jumps have one. */
};

void decode_immediate_arithmetic(struct decoding *d);
void decode_register_arithmetic(struct decoding *d);
void decode_vector_arithmetic(struct decoding *d);
void decode_control(struct decoding *d);
void decode_memory(struct decoding *d);
void decode_atomic(struct decoding *d);
void decode_exclusive(struct decoding *d);
void decode_structures(struct decoding *d);
void decode_scalable(struct decoding *d);

/* Bits `high` down to `low`. */
static inline uint32_t field(const struct decoding *d, int high, int low) {
    return d->word >> low & UINT32_MAX >> (31 - high + low);
}

static inline int64_t signed_field(const struct decoding *d, int high, int low) {
    int64_t sign = (int64_t)1 << (high - low);
    return ((int64_t)field(d, high, low) ^ sign) - sign;
}

static inline bool bit(const struct decoding *d, int at) {
    return d->word >> at & 1;
}

static inline bool matches(const struct decoding *d, uint32_t mask, uint32_t value) {
    return (d->word & mask) == value;
}

/* Where each register's five bits start. */
enum place { RD = 0, RT = 0, RN = 5, RA = 10, RT2 = 10, RM = 16, RS = 16 };

static inline int8_t general_or_stack(const struct decoding *d, enum place at) {
    return (int8_t)field(d, (int)at + 4, at);
}

/* The zero register reads as an immediate, which is 0 unless the instruction sets another. */
static inline int8_t general_or_zero(const struct decoding *d, enum place at) {
    return (int8_t)(general_or_stack(d, at) == SP ? OPERAND_IMMEDIATE : general_or_stack(d, at));
}

static inline int8_t vector(const struct decoding *d, enum place at) {
    return (int8_t)(V0 + general_or_stack(d, at));
}

static inline int8_t reading(const struct decoding *d, int8_t operand) {
    d->out->reads |= register_bit(operand);
    d->out->floating |= operand >= V0;
    return operand;
}

static inline int8_t writing(const struct decoding *d, int8_t operand) {
    d->out->writes |= register_bit(operand);
    d->out->floating |= operand >= V0;
    return (int8_t)MAX(operand, OPERAND_NONE);
}

/* For an encoding that is not known: every register that it could name. */
void forget_registers(struct decoding *d);
/* Sets the memory operand, with Rn as its base. */
void take_access(struct decoding *d, unsigned access, unsigned size, int64_t displacement);
/* The base moves by so much, before the access or after it. */
void step_base(struct decoding *d, int64_t bytes);

#define SAY(d, ...) ((d)->text ? g_string_append_printf((d)->text, __VA_ARGS__) : (void)0)
/* Each ends with a comma, for the address that follows. `bytes` chooses the register's name. */
void say_register(const struct decoding *d, int operand, unsigned bytes);
void say_list(const struct decoding *d, char kind, unsigned count, const char *lanes);
void say_address(const struct decoding *d);
