/* Appends the few AArch64 instructions that the replay needs to a buffer. */
#pragma once
#include <glib.h>
#include <stdint.h>

enum { ZERO = 31 };

/* Of 64 bits, with a destination and two sources. */
#define ADD 0x8b000000U
#define SUBS 0xeb000000U
#define AND 0x8a000000U
#define MUL 0x9b007c00U
#define CSEL_HS 0x9a802000U
/* The second source is a number below 4096. */
#define ADD_NUMBER 0x91000000U
#define SUBS_NUMBER 0xf1000000U
#define HIGH_HALF 0xd360fc00U /* lsr by 32 */
#define BTI_C 0xd503245fU
#define RET 0xd65f03c0U

/* At a base plus an index. The first two take a size. */
#define LOAD 0x38606800U
#define STORE 0x38206800U
#define LOAD_VECTOR 0x3ce06800U
#define STORE_VECTOR 0x3ca06800U
#define PREFETCH 0xf8a06800U
/* At a base. Each takes a size. */
#define LOAD_AT 0x39400000U
#define STORE_AT 0x39000000U
#define LDADDAL 0x38e00000U
#define LDAXR 0x085ffc00U
#define STLXR 0x0800fc00U

/* Each takes a distance. */
#define B_ALWAYS 0x5400000eU
#define B_NE 0x54000001U
#define B_HS 0x54000002U
#define CBNZ 0x35000000U

static inline void assemble(GByteArray *bytes, uint32_t opcode, unsigned d, unsigned n,
                            unsigned m) {
    uint32_t word = opcode | m << 16 | n << 5 | d;
    g_byte_array_append(bytes, (const uint8_t *)&word, sizeof word);
}

static inline uint32_t sized(uint32_t opcode, unsigned bytes) {
    return opcode | (uint32_t)g_bit_nth_lsf(bytes, -1) << 30;
}

static inline uint32_t with_number(uint32_t opcode, uint32_t number) {
    return opcode | number << 10;
}

static inline void assemble_constant(GByteArray *bytes, unsigned d, uint64_t value) {
    assemble(bytes, 0xd2800000U | (uint32_t)(value & UINT16_MAX) << 5, d, 0, 0);
    for (uint32_t part = 1; value >>= 16; part++)
        assemble(bytes, 0xf2800000U | part << 21 | (uint32_t)(value & UINT16_MAX) << 5, d, 0, 0);
}

/* To an offset in the buffer. */
static inline void assemble_jump(GByteArray *bytes, uint32_t opcode, size_t target) {
    assemble(bytes, opcode | (uint32_t)((target - bytes->len) / 4 & 0x7ffff) << 5, 0, 0, 0);
}
