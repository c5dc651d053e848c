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
    int64_t spread;          /* set by evaluating: the result lacks an unknown multiple of this */
};

enum location_kind {
    LOCATION_UNKNOWN,
    LOCATION_VALUE,
    LOCATION_ADDRESS,
    LOCATION_INDIRECT, /* the result is the address of a word that holds the address */
};

/* One piece's operations, without the DW_OP_piece. */
enum location_kind location_evaluate(struct location_context *context, Dwarf_Op *ops, size_t count,
                                     struct affine *result);
