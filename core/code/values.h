/* What each register and stack slot of a function holds, as forms over atoms: static single
 * assignment, with address arithmetic folded. A register that a loop steps becomes its first value
 * plus a multiple of that loop's turn, which undoes strength reduction. */
#pragma once
#include "core/code/form.h"
#include "core/code/function.h"

enum atom_kind {
    ATOM_IMAGE,   /* where the module is loaded, less where it was linked */
    ATOM_THREAD,  /* the thread pointer */
    ATOM_ENTRY,   /* register `detail`, when the function was entered */
    ATOM_STACK,   /* the stack pointer after it was realigned or moved by a variable amount */
    ATOM_LOAD,    /* `detail` bytes, from the address in its one input */
    ATOM_CALL,    /* what a call returns */
    ATOM_MERGE,   /* one of its inputs, by the path taken or by a conditional move */
    ATOM_TURN,    /* how many turns loop `detail` has made */
    ATOM_PRODUCT, /* of its two inputs, less the constant factors */
    ATOM_MASKED,  /* its input without the low bits, as when a tag is cleared from a pointer */
    ATOM_OPAQUE,  /* some function of its inputs, if it has any */
};

/* Every function's first atoms. */
enum { IMAGE_ATOM, THREAD_ATOM, FIRST_ENTRY_ATOM };

struct atom {
    enum atom_kind kind;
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
/* A copy, as asking for forms can add atoms. */
struct atom values_atom(const struct values *values, int32_t atom);
struct form values_input(struct values *values, int32_t atom, int32_t input);

/* Just before the instruction runs. False if nothing is known, as in code that is never reached. */
bool values_register(struct values *values, int32_t instruction, int reg, struct form *form);
/* The word in the stack slot at that address, likewise. */
bool values_slot(struct values *values, int32_t instruction, const struct form *address,
                 struct form *form);
/* Of the instruction's memory operand. */
bool values_address(struct values *values, int32_t instruction, struct form *form);
/* What a plain load reads or a plain store writes. */
bool values_moved(struct values *values, int32_t instruction, struct form *form);

/* Whether the form is an address in the function's own frame, or in its caller's. */
bool values_on_stack(const struct values *values, const struct form *form);
