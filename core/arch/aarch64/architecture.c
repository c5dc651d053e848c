#include "core/arch/aarch64/decode.h"

#include <elf.h>

enum { DWARF_V0 = 64, DWARF_Z0 = 96, THREAD_BLOCK_BYTES = 16 };

static int register_of_dwarf(uint64_t number) {
    if (number <= SP)
        return (int)number;
    return number >= DWARF_V0 && number < DWARF_Z0 + 32 ? V0 + (int)(number % 32) : NONE;
}

/* The block follows the thread's own two words. */
static int64_t tls_block_offset(G_GNUC_UNUSED uint64_t size, uint64_t align) {
    return (int64_t)MAX(align, THREAD_BLOCK_BYTES);
}

const struct architecture architecture_aarch64 = {
    .name = "AArch64",
    .elf_machine = EM_AARCH64,
    .tls_descriptor = R_AARCH64_TLSDESC,
    .general_registers = SP + 1,
    .address_bits = (UINT64_C(1) << 48) - 1,
    .largest_page = 64 << 10,
    .landing = LANDS_UNKNOWN,

    .stack_pointer = SP,
    .frame_pointer = X29,
    .result = X0,
    .link = X30,
    .return_address = X30,
    .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
    .argument_count = 8,
    /* A callee keeps the first word of v8 to v15. */
    .clobbered = UINT64_C(0xffff00ff) << V0 | ((1U << X19) - 1) | 1U << X30,

    .breakpoint_length = 4,
    .traps_before_access = true,
    .perf = {.general = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                         16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
             .ip = 32,
             .flags = NONE,
             .needed = (UINT64_C(1) << 33) - 1,
             /* SVE's length is 46; others with so many registers go on from 33 */
             .foreign = UINT64_C(1) << 33},

    .decode = aarch64_decode,
    .text = aarch64_text,
    .register_of_dwarf = register_of_dwarf,
    .tls_block_offset = tls_block_offset,
};
