/* Appends x86-64 instructions to a buffer: a terse face for Zydis's encoder. */
#pragma once
#include <Zydis/Zydis.h>
#include <glib.h>

static inline ZydisEncoderOperand in_register(ZydisRegister name) {
    return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name};
}

/* The low 1, 2, 4 or 8 bytes of a 64-bit register; a single byte only of rax, rcx, rdx or rbx. */
static inline ZydisEncoderOperand in_low_bytes(ZydisRegister name, unsigned size) {
    ZydisRegisterClass class = ZYDIS_REGCLASS_GPR8 + g_bit_nth_lsf(size, -1);
    return in_register(ZydisRegisterEncode(class, ZydisRegisterGetId(name)));
}

static inline ZydisEncoderOperand in_memory(ZydisRegister base, int64_t displacement) {
    return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_MEMORY,
                                 .mem = {.base = base, .displacement = displacement, .size = 8}};
}

static inline ZydisEncoderOperand resized(ZydisEncoderOperand memory, unsigned size) {
    memory.mem.size = size;
    return memory;
}

static inline ZydisEncoderOperand indexed(ZydisEncoderOperand memory, ZydisRegister index,
                                          unsigned scale) {
    memory.mem.index = index;
    memory.mem.scale = scale;
    return memory;
}

static inline ZydisEncoderOperand immediate(int64_t value) {
    return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = value};
}

static inline void assemble(GByteArray *bytes, ZydisEncoderRequest request) {
    request.machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
    while (request.operands[request.operand_count].type != ZYDIS_OPERAND_TYPE_UNUSED)
        request.operand_count++;
    uint8_t encoded[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZyanUSize length = sizeof encoded;
    if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, encoded, &length)))
        g_error("cannot encode %s", ZydisMnemonicGetString(request.mnemonic));
    g_byte_array_append(bytes, encoded, length);
}

#define ASSEMBLE(bytes, name, ...)                                                                 \
    assemble(bytes,                                                                                \
             (ZydisEncoderRequest){.mnemonic = ZYDIS_MNEMONIC_##name, .operands = {__VA_ARGS__}})

/* To an offset in the buffer. Its length does not depend on the distance. */
static inline void assemble_jump(GByteArray *bytes, ZydisMnemonic mnemonic, size_t target) {
    size_t end = bytes->len + (mnemonic == ZYDIS_MNEMONIC_JMP ? 5 : 6);
    assemble(bytes, (ZydisEncoderRequest){.mnemonic = mnemonic,
                                          .branch_width = ZYDIS_BRANCH_WIDTH_32,
                                          .operands = {immediate((int64_t)(target - end))}});
}
