/* Shared by the files that compute values. A value is an index into `expressions`. */
#pragma once
#include "core/code/values.h"

enum { SLOTS_MAX = 208, VARIABLES_MAX = ALL_REGISTERS + SLOTS_MAX };

/* An address on the stack: from the entry's stack pointer, or from the one that an instruction
 * set. */
struct stack_address {
    int32_t anchor; /* that instruction, ANCHOR_ENTRY or ANCHOR_NONE */
    int64_t offset;
};
enum { ANCHOR_NONE = -2, ANCHOR_ENTRY = -1 };

/* Stack slots are variables that follow the registers. */
struct slot {
    struct stack_address address;
    uint16_t size;
    bool may_escape; /* it lies above an address that the code takes */
    bool escapes;    /* the code takes its own address */
};

struct frame {
    struct slot slots[SLOTS_MAX];
    int slot_count;
    struct stack_address *touched; /* by each instruction's memory operand, push or pop */
};

void frame_find(struct frame *frame, const struct function *function);
/* The slot's number, or NONE. */
int frame_slot_at(const struct frame *frame, struct stack_address address);
/* How many bytes the instruction writes at its `touched` address. */
int frame_bytes_written(const struct instruction *instruction);
bool frame_slot_overlaps(const struct slot *slot, struct stack_address address, int size);

struct assignment {
    int32_t variable, value;
};

struct step {
    int32_t first_assignment, assignment_count;
    int32_t address, moved[2]; /* values, or NONE */
};

struct values {
    const struct function *function;
    struct frame frame;
    int variable_count;
    GArray *symbols, *expressions;
    GArray *inputs; /* values */
    GArray *assignments;
    struct step *steps;    /* for each instruction */
    int32_t *on_entry;     /* for each block, its variables' values */
    int32_t *iterations;   /* for each loop, its symbol */
    int32_t vector_length; /* a value: in units of 16 bytes */
    GArray *folded;        /* for each symbol, the value that it folds to; see values_fold.c */
    int fold_depth;
};

int32_t values_add_affine(struct values *values, const struct affine *affine);
/* Returns the symbol. */
int32_t values_add_symbol(struct values *values, struct symbol symbol, const int32_t *inputs);
int32_t values_add_unknown(struct values *values, struct symbol symbol, const int32_t *inputs);
struct affine values_multiply(struct values *values, int32_t block, const struct affine *a,
                              const struct affine *b);

static inline struct affine values_affine(const struct values *values, int32_t value) {
    return g_array_index(values->expressions, struct affine, value);
}

/* Runs one instruction on the variables' values, and notes what it assigns. */
void values_execute(struct values *values, int32_t instruction, int32_t *state);
/* With loop counters and needless merges rewritten. */
struct affine values_fold(struct values *values, int32_t value);
