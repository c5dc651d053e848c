#include "core/code/address_expression.h"

#include "core/code/induction.h"

static bool add_part(struct address_expression *expression, int reg, int64_t factor) {
    if (expression->count == EXPRESSION_TERMS || reg >= GENERAL_REGISTERS ||
        factor != (int32_t)factor)
        return false;
    expression->registers[expression->count] = (int8_t)reg;
    expression->factors[expression->count++] = (int32_t)factor;
    return true;
}

struct address_expression expression_of_operand(const struct memory_operand *memory,
                                                uint64_t lost) {
    struct address_expression expression = {.in_image = memory->in_image,
                                            .in_thread = memory->in_thread,
                                            .constant = memory->displacement};
    expression.possible =
        !(lost & operand_inputs(memory)) && !(memory->is_scalable && memory->displacement) &&
        (memory->base == NONE || add_part(&expression, memory->base, 1)) &&
        (memory->index == NONE || add_part(&expression, memory->index, memory->scale));
    if (expression.possible && memory->index != NONE)
        expression.widenings[expression.count - 1] = memory->widening;
    return expression;
}

struct survivors {
    struct affine expressions[GENERAL_REGISTERS];
    uint64_t known;
};

/* Cancels the affine expression's last symbol with a register that holds it, and so on until none
 * is left. */
static bool express(const struct survivors *survivors, const struct affine *affine,
                    struct address_expression *expression) {
    int64_t image = affine_factor(affine, IMAGE_SYMBOL);
    if (affine->count == (image == 1)) {
        expression->in_image = image == 1;
        expression->constant = affine->constant;
        return expression->possible = true;
    }
    struct term last = affine->terms[affine->count - 1];
    for (int reg = 0; reg < GENERAL_REGISTERS; reg++) {
        const struct affine *held = &survivors->expressions[reg];
        if (!(survivors->known & register_bit(reg)) || !held->count)
            continue;
        int64_t theirs = affine_factor(held, last.symbol);
        if (!theirs || last.factor == INT64_MIN || last.factor % theirs)
            continue;
        struct affine rest = *affine;
        struct address_expression longer = *expression;
        if (add_part(&longer, reg, last.factor / theirs) &&
            affine_add(&rest, held, -(last.factor / theirs)) &&
            express(survivors, &rest, &longer)) {
            *expression = longer;
            return true;
        }
    }
    return false;
}

struct address_expression expression_for_value(struct values *values, int32_t instruction,
                                               uint64_t lost, const struct affine *affine) {
    struct survivors survivors = {.known = 0};
    for (int reg = 0; reg < values_function(values)->arch->general_registers; reg++)
        if (!(lost & register_bit(reg)) &&
            values_register(values, instruction, reg, &survivors.expressions[reg]))
            survivors.known |= register_bit(reg);
    struct address_expression expression = {0};
    express(&survivors, affine, &expression);
    return expression;
}

/* Whether the load's result comes round a loop as the same load's base. */
static bool chases(struct values *values, int32_t access) {
    const struct instruction *load = &values_function(values)->instructions.items[access];
    int32_t loop = function_loop_at(values_function(values), access);
    struct affine address, loaded;
    int half = load->destination != load->memory.base;
    if (loop == NONE || (half && load->second != load->memory.base) ||
        instruction_moved_bytes(load) != WORD_SIZE || !values_address(values, access, &address) ||
        !values_moved(values, access, half, &loaded) || loaded.count != 1)
        return false;
    for (int i = 0; i < address.count; i++) {
        struct symbol base = values_symbol(values, address.terms[i].symbol);
        for (int32_t k = 0; base.kind == SYMBOL_MERGE && k < base.input_count; k++) {
            struct affine input = values_input(values, address.terms[i].symbol, k);
            if (affine_equal(&input, &loaded))
                return true;
        }
    }
    return false;
}

struct address_expression expression_for_address(struct values *values, int32_t access,
                                                 uint64_t later, bool *next) {
    const struct instruction *instruction = &values_function(values)->instructions.items[access];
    const struct memory_operand *memory = &instruction->memory;
    struct address_expression expression =
        expression_of_operand(memory, instruction_results(instruction) | later);
    expression.constant -= memory->write_back;
    struct affine address;
    if (!expression.possible && !(memory->is_scalable && memory->displacement) &&
        values_address(values, access, &address))
        expression = expression_for_value(values, access, instruction->writes | later, &address);
    *next = !expression.possible && chases(values, access);
    return *next ? expression_of_operand(memory, later) : expression;
}

struct address_expression expression_for_stride(struct values *values, int32_t access,
                                                uint64_t lost) {
    int32_t loop = function_loop_at(values_function(values), access);
    struct affine address, step;
    if (loop == NONE || !values_address(values, access, &address) ||
        !induction_step(values, loop, &address, &step))
        return (struct address_expression){0};
    return expression_for_value(values, access, lost, &step);
}

static uint64_t widened(uint64_t value, enum widening widening) {
    return widening == SIGNED_HALF     ? (uint64_t)(int32_t)value
           : widening == UNSIGNED_HALF ? (uint32_t)value
                                       : value;
}

bool expression_apply(const struct address_expression *expression,
                      const struct registers *registers, uint64_t bias, uint64_t *value) {
    if (!expression->possible || (expression->in_thread && !registers->tls_base))
        return false;
    *value = (uint64_t)expression->constant + (expression->in_image ? bias : 0) +
             (expression->in_thread ? registers->tls_base : 0);
    for (int i = 0; i < expression->count; i++)
        *value += widened(registers->values[expression->registers[i]], expression->widenings[i]) *
                  (uint64_t)(int64_t)expression->factors[i];
    return true;
}

bool expression_locate(const struct address_expression *expression,
                       const struct registers *registers, uint64_t bias, uint64_t *address) {
    if (!expression_apply(expression, registers, bias, address))
        return false;
    *address &= registers->arch->address_bits;
    return true;
}
