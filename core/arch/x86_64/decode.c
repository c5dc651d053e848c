#include "core/arch/x86_64/decode.h"

#include "core/arch/x86_64/registers.h"
#include "core/recording/records.h"

#include <Zydis/Zydis.h>

unsigned x86_64_state_of_flags(uint64_t flags) {
    return (flags & ZYDIS_CPUFLAG_ZF ? FLAG_ZERO : 0) | (flags & ZYDIS_CPUFLAG_SF ? FLAG_SIGN : 0) |
           (flags & ZYDIS_CPUFLAG_CF ? FLAG_CARRY : 0) |
           (flags & ZYDIS_CPUFLAG_OF ? FLAG_OVERFLOW : 0) |
           (flags & ZYDIS_CPUFLAG_PF ? FLAG_PARITY : 0);
}

static int register_number(ZydisRegister reg) {
    static const int general[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
                                  R8,  R9,  R10, R11, R12, R13, R14, R15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
        return general[whole - ZYDIS_REGISTER_RAX];
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return GENERAL_REGISTERS + (int)(whole - ZYDIS_REGISTER_ZMM0);
    return NONE;
}

#define M(name) case ZYDIS_MNEMONIC_##name:

static enum opcode operation_of_mnemonic(ZydisMnemonic mnemonic) {
    // clang-format off
    switch (mnemonic) {
    M(MOV) M(MOVZX) M(MOVSX) M(MOVSXD) M(CDQE) M(CWDE) M(MOVQ) M(VMOVQ) M(MOVD) M(VMOVD)
    M(MOVAPS) M(MOVUPS) M(MOVAPD) M(MOVUPD) M(MOVDQA) M(MOVDQU)
    M(VMOVAPS) M(VMOVUPS) M(VMOVAPD) M(VMOVUPD) M(VMOVDQA) M(VMOVDQU) return OP_MOVE;
    M(LEA) return OP_ADDRESS;
    M(ADD) M(INC) return OP_ADD;
    M(SUB) M(DEC) return OP_SUBTRACT;
    M(NEG) return OP_NEGATE;
    M(SHL) return OP_SHIFT_LEFT;
    M(IMUL) return OP_MULTIPLY;
    M(AND) return OP_AND;
    M(OR) return OP_OR;
    M(XCHG) return OP_EXCHANGE;
    M(CMP) return OP_COMPARE;
    M(TEST) return OP_TEST;
    M(LEAVE) return OP_LEAVE;
    M(ENDBR64) return OP_NOP;
    M(UD2) M(UD1) M(HLT) M(INT3) return OP_HALT;
    default: return OP_OTHER;
    }
    // clang-format on
}

static enum opcode operation_of(const ZydisDecodedInstruction *raw) {
    switch (raw->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return OP_CALL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return raw->mnemonic == ZYDIS_MNEMONIC_JMP ? OP_JUMP : OP_OTHER;
    case ZYDIS_CATEGORY_COND_BR:
        return raw->operand_count_visible ? OP_BRANCH : OP_OTHER;
    case ZYDIS_CATEGORY_RET:
        return OP_RETURN;
    case ZYDIS_CATEGORY_CMOV:
        return OP_SELECT;
    case ZYDIS_CATEGORY_PUSH:
        return OP_PUSH;
    case ZYDIS_CATEGORY_POP:
        return OP_POP;
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
        return OP_NOP;
    case ZYDIS_CATEGORY_PREFETCH:
        return OP_PREFETCH;
    case ZYDIS_CATEGORY_STRINGOP:
        return raw->attributes &
                       (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)
                   ? OP_REPEAT
                   : OP_OTHER;
    default:
        return operation_of_mnemonic(raw->mnemonic);
    }
}

/* The low four bits of a branch's opcode choose a condition, and the lowest negates it. */
static uint32_t states_taken(const ZydisDecodedInstruction *raw) {
    const uint32_t zero = ~STATES_UNEQUAL, sign = 0xcccccccc, carry = 0xf0f0f0f0,
                   overflow = 0xff00ff00, parity = 0xffff0000;
    const uint32_t conditions[] = {overflow,
                                   carry,
                                   zero,
                                   carry | zero,
                                   sign,
                                   parity,
                                   sign ^ overflow,
                                   (sign ^ overflow) | zero};
    if (raw->opcode >> 4 != (raw->opcode_map == ZYDIS_OPCODE_MAP_0F ? 8 : 7))
        return 0;
    uint32_t states = conditions[raw->opcode >> 1 & 7];
    return raw->opcode & 1 ? ~states : states;
}

static bool is_high_byte(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH;
}

static void take_flags(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operands,
                       struct instruction *decoded) {
    const ZydisAccessedFlags *flags = raw->cpu_flags;
    decoded->sets_flags =
        decoded->operation == OP_CALL || raw->meta.category == ZYDIS_CATEGORY_SYSCALL ||
        (flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined));
    decoded->taken_in = decoded->operation == OP_BRANCH ? states_taken(raw) : 0;
    // clang-format off
    switch (raw->mnemonic) {
    M(CMP) M(TEST) M(ADD) M(SUB) M(AND) M(OR) M(XOR) M(INC) M(DEC) M(NEG) break;
    default: return;
    }
    // clang-format on
    if (!is_high_byte(&operands[0]) && !is_high_byte(&operands[1]))
        decoded->flagged_size = operands[0].size / 8;
}

static uint8_t latency_of(const ZydisDecodedInstruction *raw, const struct instruction *decoded) {
    const char *name = ZydisMnemonicGetString(raw->mnemonic);
    if (strstr(name, "div") || strstr(name, "sqrt"))
        return 15;
    if (decoded->operation == OP_MOVE || raw->meta.category == ZYDIS_CATEGORY_DATAXFER)
        return 0;
    if (strstr(name, "mul") || strstr(name, "cvt"))
        return decoded->floating ? 4 : 3;
    bool on_integers = !decoded->floating || name[name[0] == 'v'] == 'p';
    return on_integers ? 1 : 4;
}

static void take_memory(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operand,
                        struct instruction *decoded) {
    bool hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if ((hidden && raw->meta.category != ZYDIS_CATEGORY_STRINGOP) || decoded->memory.access ||
        decoded->operation == OP_NOP)
        return;
    struct memory_operand *memory = &decoded->memory;
    memory->base = (int8_t)register_number(operand->mem.base);
    memory->index = (int8_t)register_number(operand->mem.index);
    memory->scale = operand->mem.scale;
    memory->displacement = operand->mem.disp.value;
    memory->size = operand->size / 8;
    memory->in_thread = operand->mem.segment == ZYDIS_REGISTER_FS;
    memory->in_image = operand->mem.base == ZYDIS_REGISTER_RIP;
    if (memory->in_image)
        memory->displacement = (int64_t)(decoded->address + raw->length + memory->displacement);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || operand->mem.type == ZYDIS_MEMOP_TYPE_MIB)
        return;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
        memory->access |= ACCESS_READ;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        memory->access |= ACCESS_WRITE;
    if ((raw->attributes & ZYDIS_ATTRIB_HAS_LOCK) || decoded->operation == OP_EXCHANGE)
        memory->access |= ACCESS_ATOMIC;
    if (decoded->operation == OP_PREFETCH)
        memory->size = 1;
    /* The ABI keeps the direction flag clear. */
    if (raw->meta.category == ZYDIS_CATEGORY_STRINGOP && decoded->operation != OP_REPEAT)
        memory->write_back = (int16_t)memory->size;
}

static enum write_kind write_kind_of(const ZydisDecodedInstruction *raw, uint8_t access) {
    if (!(access & ACCESS_WRITE))
        return WRITE_NONE;
    // clang-format off
    switch (raw->mnemonic) {
    M(XCHG) M(CMPXCHG) M(CMPXCHG8B) M(CMPXCHG16B) return WRITE_EXCHANGE;
    default: return access & ACCESS_READ ? WRITE_UPDATE : WRITE_STORE;
    }
    // clang-format on
}

static int8_t take_operand(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operand,
                           struct instruction *decoded) {
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        take_memory(raw, operand, decoded);
        return OPERAND_MEMORY;
    }
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        decoded->has_immediate = true;
        decoded->immediate = operand->imm.value.s;
        if (operand->imm.is_relative)
            decoded->immediate = (int64_t)(decoded->address + raw->length + decoded->immediate);
        return OPERAND_IMMEDIATE;
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return OPERAND_NONE;
    int number = register_number(operand->reg.value);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
        decoded->reads |= register_bit(number);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        decoded->writes |= register_bit(number);
    if (number >= GENERAL_REGISTERS) {
        decoded->floating = true;
        /* Zydis takes the operand of an integer logic instruction, such as pxor, for one lane. */
        decoded->packed |=
            (operand->element_count > 1 || raw->meta.category == ZYDIS_CATEGORY_LOGICAL) &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            raw->meta.category != ZYDIS_CATEGORY_DATAXFER;
    }
    return (int8_t)number;
}

/* Whether a vector instruction computes on one lane, or only moves lanes about or flips a sign, as
 * scalar code does. In an integer one, which starts with p, "sd" means signed doublewords. */
static bool is_scalar_work(const char *name) {
    name += *name == 'v';
    if (strstr(name, "shuf") || strstr(name, "unpck") || g_str_has_prefix(name, "insert") ||
        g_str_has_prefix(name, "pinsr"))
        return true;
    return *name != 'p' && (g_str_has_suffix(name, "ss") || g_str_has_suffix(name, "sd") ||
                            g_str_has_prefix(name, "xor"));
}

/* Rewrites the idioms that stand for a simpler operation. */
static void simplify(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operands,
                     struct instruction *decoded) {
    const char *name = ZydisMnemonicGetString(raw->mnemonic);
    int visible = raw->operand_count_visible;
    bool with_itself = visible >= 2 && operands[visible - 1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                       operands[visible - 2].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                       operands[visible - 1].reg.value == operands[visible - 2].reg.value;
    if (raw->mnemonic == ZYDIS_MNEMONIC_INC || raw->mnemonic == ZYDIS_MNEMONIC_DEC) {
        decoded->source = OPERAND_IMMEDIATE;
        decoded->immediate = 1;
    } else if (with_itself && (strstr(name, "xor") || decoded->operation == OP_SUBTRACT)) {
        decoded->operation = OP_MOVE;
        decoded->source = OPERAND_IMMEDIATE;
        decoded->reads = 0;
        decoded->packed = false;
    } else if (with_itself && decoded->operation == OP_EXCHANGE && operands[0].size != 32) {
        decoded->operation = OP_NOP;
        decoded->writes = 0;
    } else if (decoded->operation == OP_MULTIPLY && visible == 1) {
        decoded->operation = OP_OTHER;
    } else if (decoded->operation == OP_CALL) {
        decoded->writes = architecture_x86_64.clobbered;
    } else if (decoded->operation == OP_AND && operands[0].size == 32) {
        decoded->immediate = (int32_t)decoded->immediate;
    }
    decoded->packed &= !is_scalar_work(name);
}

static bool decode_raw(const uint8_t *bytes, size_t available, ZydisDecodedInstruction *raw,
                       ZydisDecodedOperand *operands) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, available, raw, operands));
}

bool x86_64_decode(const uint8_t *bytes, size_t available, uint64_t address,
                   struct instruction *decoded) {
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decode_raw(bytes, available, &raw, operands))
        return false;
    *decoded = (struct instruction){
        .address = address,
        .length = raw.length,
        .operation = operation_of(&raw),
        .destination = OPERAND_NONE,
        .left = OPERAND_NONE,
        .source = OPERAND_NONE,
        .second = OPERAND_NONE,
        .memory = {.base = NONE, .index = NONE},
    };
    for (int i = 0; i < raw.operand_count; i++) {
        int8_t operand = take_operand(&raw, &operands[i], decoded);
        if (i == 0)
            decoded->destination = decoded->left = operand;
        else if (i == 1)
            decoded->source = operand;
    }
    simplify(&raw, operands, decoded);
    take_flags(&raw, operands, decoded);
    decoded->write_kind = write_kind_of(&raw, decoded->memory.access);
    decoded->latency = latency_of(&raw, decoded);
    return true;
}

char *x86_64_text(const uint8_t *bytes, size_t available, uint64_t address) {
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisFormatter formatter;
    char text[160] = "";
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    if (decode_raw(bytes, available, &raw, operands))
        ZydisFormatterFormatInstruction(&formatter, &raw, operands, raw.operand_count_visible, text,
                                        sizeof text, address, NULL);
    return g_strdup(text);
}
