/* How to compute an access's address or stride from the registers that it leaves behind. */
#pragma once
#include "core/code/blame.h"
#include "core/code/values.h"

enum { RECIPE_PARTS = 3 };

struct recipe {
    bool possible;
    bool in_image, in_thread;
    uint8_t count;
    int8_t registers[RECIPE_PARTS];
    int32_t factors[RECIPE_PARTS];
    int64_t constant;
};

/* Straight from the operand; impossible if it needs one of the `lost` registers. */
struct recipe recipe_of_operand(const struct memory_operand *memory, uint64_t lost);
/* Sets `next` if the recipe gives the following address of a pointer chase instead. */
struct recipe recipe_for_address(struct values *values, int32_t access, bool *next);
struct recipe recipe_for_stride(struct values *values, int32_t access);

bool recipe_apply(const struct recipe *recipe, const struct registers *registers, uint64_t bias,
                  uint64_t *value);
