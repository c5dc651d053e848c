#include "core/arch/x86_64/decode.h"
#include "core/arch/x86_64/registers.h"

#include <elf.h>

enum { DWARF_RETURN_ADDRESS = 16, DWARF_XMM0 = 17, DWARF_XMM16 = 67 };

static int register_of_dwarf(uint64_t number) {
    if (number <= R15)
        return (int)number;
    if (number - DWARF_XMM0 < 16)
        return (int)(GENERAL_REGISTERS + number - DWARF_XMM0);
    return number - DWARF_XMM16 < 16 ? (int)(GENERAL_REGISTERS + 16 + number - DWARF_XMM16) : NONE;
}

/* The block ends at the thread pointer. */
static int64_t tls_block_offset(uint64_t size, uint64_t align) {
    return (int64_t)(0 - (size + align - 1) / align * align);
}

const struct architecture architecture_x86_64 = {
    .name = "x86-64",
    .elf_machine = EM_X86_64,
    .tls_descriptor = R_X86_64_TLSDESC,
    .general_registers = R15 + 1,
    .address_bits = UINT64_MAX,
    .largest_page = 4096,
    .landing = LANDS_AFTER_LOAD,

    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .result = RAX,
    .link = NONE,
    .return_address = DWARF_RETURN_ADDRESS,
    .arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .argument_count = 6,
    .clobbered = UINT64_MAX << GENERAL_REGISTERS | 1 << RAX | 1 << RDX | 1 << RCX | 1 << RSI |
                 1 << RDI | 1 << R8 | 1 << R9 | 1 << R10 | 1 << R11,

    .breakpoint_length = 8,
    .perf = {.general = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23},
             .ip = 8,
             .flags = 9,
             .needed = 0xff01ff,
             /* ds, es, fs and gs, which a 64-bit kernel refuses to sample */
             .foreign = 0xf000},

    .decode = x86_64_decode,
    .text = x86_64_text,
    .state_of_flags = x86_64_state_of_flags,
    .register_of_dwarf = register_of_dwarf,
    .tls_block_offset = tls_block_offset,
};
