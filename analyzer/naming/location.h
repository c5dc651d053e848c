/* Evaluates a DWARF location over affine expressions instead of numbers. */
#pragma once
#include "core/code/values.h"

#include <elfutils/libdw.h>

struct location_context {
    struct values *values;
    int32_t instruction;
    const struct affine *frame_base; /* or NULL */
    Dwarf_Attribute *attribute;
    uint64_t registers_read; /* set by evaluating; all bits if it read the stack */
};

enum location_kind { LOCATION_UNKNOWN, LOCATION_VALUE, LOCATION_ADDRESS };

/* One piece's operations, without the DW_OP_piece. */
enum location_kind location_evaluate(struct location_context *context, Dwarf_Op *ops, size_t count,
                                     struct affine *result);
