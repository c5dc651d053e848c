#include "analyzer/naming/location.h"

#include <dwarf.h>

enum { STACK_MAX = 8 };

/* From here on, symbols stand for the results of operations that are not affine, as in a hash. */
enum { FIRST_UNKNOWN = INT32_MAX / 2 };

struct machine {
    struct affine stack[STACK_MAX];
    int depth;
    int32_t unknowns;
};

static bool make_unknown(struct machine *machine, struct affine *affine) {
    *affine = affine_of_symbol(FIRST_UNKNOWN + machine->unknowns++, 1);
    return true;
}

/* Returns the step of what it removed. */
static int64_t remove_unknowns(struct affine *affine) {
    int64_t spread = 0;
    while (affine->count && affine->terms[affine->count - 1].symbol >= FIRST_UNKNOWN)
        spread = greatest_divisor(spread, affine->terms[--affine->count].factor);
    return spread;
}

static bool read_register(struct location_context *context, uint64_t number,
                          struct affine *affine) {
    int reg = values_function(context->values)->arch->register_of_dwarf(number);
    context->registers_read |= register_bit(reg);
    return reg != NONE && values_register(context->values, context->instruction, reg, affine);
}

static bool entry_value(struct location_context *context, Dwarf_Op *op, struct affine *affine) {
    Dwarf_Attribute inner;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_getlocation_attr(context->attribute, op, &inner) != 0 ||
        dwarf_getlocation(&inner, &ops, &count) != 0 || count != 1 || ops->atom < DW_OP_reg0 ||
        ops->atom >= DW_OP_reg0 + values_function(context->values)->arch->general_registers)
        return false;
    *affine = affine_of_symbol(FIRST_ENTRY_SYMBOL + ops->atom - DW_OP_reg0, 1);
    return true;
}

/* False if the operation is none that pushes a value, or its value is unknown. */
static bool operand_of(struct location_context *context, Dwarf_Op *op, struct affine *affine) {
    int64_t offset = (int64_t)op->number;
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
        *affine = affine_of_constant(0);
        offset = op->atom - DW_OP_lit0;
    } else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
        *affine = affine_of_constant(0);
    } else if (op->atom == DW_OP_addr) {
        *affine = affine_of_symbol(IMAGE_SYMBOL, 1);
    } else if (op->atom == DW_OP_call_frame_cfa) {
        const struct architecture *arch = values_function(context->values)->arch;
        *affine = affine_of_symbol(FIRST_ENTRY_SYMBOL + arch->stack_pointer, 1);
        offset = call_bytes(arch);
    } else if (op->atom == DW_OP_fbreg && context->frame_base) {
        *affine = *context->frame_base;
    } else if (op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value) {
        return entry_value(context, op, affine);
    } else if (op->atom < DW_OP_breg0 || op->atom > DW_OP_breg31 ||
               !read_register(context, op->atom - DW_OP_breg0, affine)) {
        return false;
    }
    affine->constant = wrapping_sum(affine->constant, offset);
    return true;
}

/* Masks and pairs of shifts only widen a number here, and affine expressions have no width. */
static bool combine(uint8_t symbol, struct affine *left, const struct affine *right) {
    if (symbol == DW_OP_plus || symbol == DW_OP_minus)
        return affine_add(left, right, symbol == DW_OP_plus ? 1 : -1);
    if (symbol == DW_OP_mul && (!right->count || !left->count)) {
        *left = right->count ? affine_scaled(right, left->constant)
                             : affine_scaled(left, right->constant);
        return true;
    }
    if (right->count || symbol == DW_OP_and)
        return symbol == DW_OP_and && !right->count && right->constant == UINT32_MAX;
    if ((uint64_t)right->constant > 32)
        return false;
    int64_t power = (int64_t)1 << right->constant;
    if (symbol == DW_OP_shl) {
        *left = affine_scaled(left, power);
        return true;
    }
    if ((symbol != DW_OP_shra && symbol != DW_OP_shr) || affine_divisor(left) % power)
        return false;
    *left = affine_divided(left, power);
    return true;
}

static bool run_operation(struct location_context *context, struct machine *machine, Dwarf_Op *op) {
    if (machine->depth < STACK_MAX && operand_of(context, op, &machine->stack[machine->depth])) {
        machine->depth++;
        return true;
    }
    if (!machine->depth)
        return false;
    struct affine *top = &machine->stack[machine->depth - 1], address = *top;
    switch (op->atom) {
    case DW_OP_convert:
    case DW_OP_GNU_convert:
    case DW_OP_GNU_uninit:
        return true;
    case DW_OP_plus_uconst:
        top->constant = wrapping_sum(top->constant, (int64_t)op->number);
        return true;
    case DW_OP_neg:
        *top = affine_scaled(top, -1);
        return true;
    case DW_OP_deref:
    case DW_OP_deref_size:
        context->registers_read = UINT64_MAX;
        return (!remove_unknowns(&address) &&
                values_slot(context->values, context->instruction, &address, top)) ||
               make_unknown(machine, top);
    case DW_OP_plus:
    case DW_OP_minus:
    case DW_OP_mul:
    case DW_OP_div:
    case DW_OP_mod:
    case DW_OP_and:
    case DW_OP_or:
    case DW_OP_xor:
    case DW_OP_shl:
    case DW_OP_shr:
    case DW_OP_shra:
        return --machine->depth &&
               (combine(op->atom, top - 1, top) || make_unknown(machine, top - 1));
    default:
        return false;
    }
}

enum location_kind location_evaluate(struct location_context *context, Dwarf_Op *ops, size_t count,
                                     struct affine *result) {
    context->spread = 0;
    if (count &&
        ((ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31) || ops->atom == DW_OP_regx)) {
        uint64_t number = ops->atom == DW_OP_regx ? ops->number : (uint64_t)ops->atom - DW_OP_reg0;
        return read_register(context, number, result) ? LOCATION_VALUE : LOCATION_UNKNOWN;
    }
    bool is_value = count && ops[count - 1].atom == DW_OP_stack_value;
    struct machine machine;
    machine.depth = machine.unknowns = 0;
    bool is_indirect = count && ops[count - 1].atom == DW_OP_deref;
    for (size_t i = 0; i < count - is_value - is_indirect; i++)
        if (!run_operation(context, &machine, &ops[i]))
            return LOCATION_UNKNOWN;
    if (machine.depth != 1)
        return LOCATION_UNKNOWN;
    *result = machine.stack[0];
    context->spread = remove_unknowns(result);
    if (context->spread)
        return is_value && context->spread > 1 ? LOCATION_VALUE : LOCATION_UNKNOWN;
    if (!is_indirect)
        return is_value ? LOCATION_VALUE : LOCATION_ADDRESS;
    context->registers_read = UINT64_MAX;
    return values_slot(context->values, context->instruction, machine.stack, result)
               ? LOCATION_ADDRESS
               : LOCATION_INDIRECT;
}
