#include "core/code/recipe.h"

#include "core/code/motion.h"

static bool add_part(struct recipe *recipe, int reg, int64_t factor) {
    if (recipe->count == RECIPE_PARTS || reg >= GENERAL_REGISTERS || factor != (int32_t)factor)
        return false;
    recipe->registers[recipe->count] = (int8_t)reg;
    recipe->factors[recipe->count++] = (int32_t)factor;
    return true;
}

struct recipe recipe_of_operand(const struct memory_operand *memory, uint64_t lost) {
    struct recipe recipe = {.in_image = memory->in_image,
                            .in_thread = memory->in_thread,
                            .constant = memory->displacement};
    recipe.possible = !(lost & (register_bit(memory->base) | register_bit(memory->index))) &&
                      (memory->base == NONE || add_part(&recipe, memory->base, 1)) &&
                      (memory->index == NONE || add_part(&recipe, memory->index, memory->scale));
    return recipe;
}

struct survivors {
    struct form forms[GENERAL_REGISTERS];
    uint64_t known;
};

/* Cancels the form's last atom with a register that holds it, and so on until none is left. */
static bool express(const struct survivors *survivors, const struct form *form,
                    struct recipe *recipe) {
    int64_t image = form_factor(form, IMAGE_ATOM);
    if (form->count == (image == 1)) {
        recipe->in_image = image == 1;
        recipe->constant = form->constant;
        return recipe->possible = true;
    }
    struct term last = form->terms[form->count - 1];
    for (int reg = 0; reg < GENERAL_REGISTERS; reg++) {
        const struct form *held = &survivors->forms[reg];
        if (!(survivors->known & register_bit(reg)) || !held->count)
            continue;
        struct term theirs = held->terms[held->count - 1];
        if (theirs.atom != last.atom || last.factor == INT64_MIN || last.factor % theirs.factor)
            continue;
        struct form rest = *form;
        struct recipe longer = *recipe;
        if (add_part(&longer, reg, last.factor / theirs.factor) &&
            form_add(&rest, held, -(last.factor / theirs.factor)) &&
            express(survivors, &rest, &longer)) {
            *recipe = longer;
            return true;
        }
    }
    return false;
}

static struct recipe recipe_for_form(struct values *values, int32_t access,
                                     const struct form *form) {
    uint64_t lost = values_function(values)->instructions.items[access].writes;
    struct survivors survivors = {.known = 0};
    for (int reg = 0; reg < GENERAL_REGISTERS; reg++)
        if (!(lost & register_bit(reg)) &&
            values_register(values, access, reg, &survivors.forms[reg]))
            survivors.known |= register_bit(reg);
    struct recipe recipe = {0};
    express(&survivors, form, &recipe);
    return recipe;
}

/* Whether the load's result comes round a loop as the same load's base. */
static bool chases(struct values *values, int32_t access) {
    const struct instruction *load = &values_function(values)->instructions.items[access];
    int32_t loop = function_loop_at(values_function(values), access);
    struct form address, loaded;
    if (loop == NONE || load->destination != load->memory.base || load->memory.size != WORD_SIZE ||
        !values_address(values, access, &address) || !values_moved(values, access, &loaded) ||
        loaded.count != 1)
        return false;
    for (int i = 0; i < address.count; i++) {
        struct atom base = values_atom(values, address.terms[i].atom);
        for (int32_t k = 0; base.kind == ATOM_MERGE && k < base.input_count; k++) {
            struct form input = values_input(values, address.terms[i].atom, k);
            if (form_equal(&input, &loaded))
                return true;
        }
    }
    return false;
}

struct recipe recipe_for_address(struct values *values, int32_t access, bool *next) {
    const struct instruction *instruction = &values_function(values)->instructions.items[access];
    struct recipe recipe = recipe_of_operand(&instruction->memory, instruction->writes);
    struct form address;
    if (!recipe.possible && values_address(values, access, &address))
        recipe = recipe_for_form(values, access, &address);
    *next = !recipe.possible && chases(values, access);
    return *next ? recipe_of_operand(&instruction->memory, 0) : recipe;
}

struct recipe recipe_for_stride(struct values *values, int32_t access) {
    int32_t loop = function_loop_at(values_function(values), access);
    struct form address, step;
    if (loop == NONE || !values_address(values, access, &address) ||
        !motion_step(values, loop, &address, &step))
        return (struct recipe){0};
    return recipe_for_form(values, access, &step);
}

bool recipe_apply(const struct recipe *recipe, const struct registers *registers, uint64_t bias,
                  uint64_t *value) {
    if (!recipe->possible || (recipe->in_thread && !registers->tls_base))
        return false;
    *value = (uint64_t)recipe->constant + (recipe->in_image ? bias : 0) +
             (recipe->in_thread ? registers->tls_base : 0);
    for (int i = 0; i < recipe->count; i++)
        *value += registers->values[recipe->registers[i]] * (uint64_t)(int64_t)recipe->factors[i];
    return true;
}
