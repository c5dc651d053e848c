/* A function's instructions, control-flow graph and loops. */
#pragma once
#include "core/arch/instruction.h"
#include "core/code/binary.h"

/* Larger functions are not analysed. */
enum { FUNCTION_BYTES_MAX = 1 << 20 };

struct block {
    int32_t first, count; /* instructions; the block that stands for computed jumps has none */
    LIST(int32_t) successors;
    LIST(int32_t) predecessors;
    int32_t rank;      /* its place in `order`; NONE for padding */
    int32_t dominator; /* the immediate one; NONE for a block that control enters by */
    int32_t loop;      /* the innermost one, or NONE */
};

struct code_loop {
    int32_t header;
    int32_t parent; /* or NONE */
};

struct function {
    const struct architecture *arch;
    int32_t entry;                         /* a block */
    LIST(struct instruction) instructions; /* by address */
    int32_t *block_of;                     /* for each instruction */
    LIST(struct block) blocks;
    LIST(int32_t) order;          /* reverse postorder */
    LIST(struct code_loop) loops; /* inner ones first */
    int32_t *edges;
};

struct call_effect {
    bool never_returns;
    uint64_t clobbers; /* gcc keeps values in the registers that a callee beside it leaves alone */
};

struct call_oracle {
    struct call_effect (*effect_of)(void *context, const struct instruction *call);
    void *context;
};

/* The first range starts at the entry; the others are parts moved out of line. `oracle` may be
 * NULL. Returns NULL if there is no code, or too much. */
struct function *function_decode(const struct binary *binary, const struct range *ranges,
                                 size_t count, const struct call_oracle *oracle);
void function_free(struct function *function);
DEFINE_SCOPED(function, function_free)

/* The first instruction at or after the address; the count of them if there is none. */
int32_t function_index_from(const struct function *function, uint64_t address);
/* The instruction that starts there, or NONE. */
int32_t function_index_at(const struct function *function, uint64_t address);
/* The instruction that ends there, or NONE. */
int32_t function_index_before(const struct function *function, uint64_t address);

bool function_dominates(const struct function *function, int32_t block, int32_t other);
bool function_loop_holds(const struct function *function, int32_t loop, int32_t block);
/* The innermost loop around an instruction, or NONE. */
int32_t function_loop_at(const struct function *function, int32_t instruction);
