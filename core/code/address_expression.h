/* How to compute an access's address or stride from the registers that it leaves behind. */
#pragma once
#include "core/code/blame.h"
#include "core/code/values.h"

enum { EXPRESSION_TERMS = 3 };

struct address_expression {
    bool possible;
    bool in_image, in_thread;
    uint8_t count;
    int8_t registers[EXPRESSION_TERMS];
    uint8_t widenings[EXPRESSION_TERMS];
    int32_t factors[EXPRESSION_TERMS];
    int64_t constant;
};

/* Straight from the operand; impossible if it needs one of the `lost` registers. */
struct address_expression expression_of_operand(const struct memory_operand *memory, uint64_t lost);
/* From the registers as they are before the instruction, but for the `lost` ones. */
struct address_expression expression_for_value(struct values *values, int32_t instruction,
                                               uint64_t lost, const struct affine *affine);
/* For a thread that has run the access, and since then changed only the `later` registers. Sets
 * `next` if the expression gives the following address of a pointer chase instead. */
struct address_expression expression_for_address(struct values *values, int32_t access,
                                                 uint64_t later, bool *next);
struct address_expression expression_for_stride(struct values *values, int32_t access,
                                                uint64_t lost);

bool expression_apply(const struct address_expression *expression,
                      const struct registers *registers, uint64_t bias, uint64_t *value);
/* The same for an address, which loses its tag. */
bool expression_locate(const struct address_expression *expression,
                       const struct registers *registers, uint64_t bias, uint64_t *address);
