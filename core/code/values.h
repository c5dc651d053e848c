/* What each register and stack slot of a function holds, as affine expressions over symbols: static
 * single assignment, with address arithmetic folded. A register that a loop steps becomes its first
 * value plus a multiple of that loop's iteration, which undoes strength reduction. */
#pragma once
#include "core/code/affine.h"
#include "core/code/function.h"

enum symbol_kind {
    SYMBOL_IMAGE,     /* where the module is loaded, less where it was linked */
    SYMBOL_THREAD,    /* the thread pointer */
    SYMBOL_ENTRY,     /* register `detail`, when the function was entered */
    SYMBOL_STACK,     /* the stack pointer after it was realigned or moved by a variable amount */
    SYMBOL_LOAD,      /* `detail` bytes, from the address in its one input */
    SYMBOL_CALL,      /* what a call returns */
    SYMBOL_MERGE,     /* one of its inputs, by the path taken or by a conditional move */
    SYMBOL_ITERATION, /* how many iterations loop `detail` has made */
    SYMBOL_PRODUCT,   /* of its two inputs, less the constant factors */
    SYMBOL_MASKED,    /* its input without the low bits, as when a tag is cleared from a pointer */
    SYMBOL_OPAQUE,    /* some function of its inputs, if it has any */
};

/* Every function's first symbols. */
enum { IMAGE_SYMBOL, THREAD_SYMBOL, FIRST_ENTRY_SYMBOL };

struct symbol {
    enum symbol_kind kind;
    int32_t block;       /* where it is defined; NONE if before the function */
    int32_t instruction; /* or NONE */
    int32_t detail;
    int32_t input_count;
    int32_t first_input;
};

struct values;

/* Borrows the function. */
struct values *values_compute(const struct function *function);
void values_free(struct values *values);
DEFINE_SCOPED(values, values_free)

const struct function *values_function(const struct values *values);
/* A copy, as asking for affine expressions can add symbols. */
struct symbol values_symbol(const struct values *values, int32_t symbol);
struct affine values_input(struct values *values, int32_t symbol, int32_t input);

/* Just before the instruction runs. False if nothing is known, as in code that is never reached. */
bool values_register(struct values *values, int32_t instruction, int reg, struct affine *affine);
/* The word in the stack slot at that address, likewise. */
bool values_slot(struct values *values, int32_t instruction, const struct affine *address,
                 struct affine *affine);
/* Of the instruction's memory operand. */
bool values_address(struct values *values, int32_t instruction, struct affine *affine);
/* What a plain load reads or a plain store writes. `half` is 1 for the second of a pair. */
bool values_moved(struct values *values, int32_t instruction, int half, struct affine *affine);
/* Where a SYMBOL_LOAD lies in its instruction's access. */
int64_t values_load_offset(const struct values *values, int32_t load);

/* Whether the affine expression is an address in the function's own frame, or in its caller's. */
bool values_on_stack(const struct values *values, const struct affine *affine);
