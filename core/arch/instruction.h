/* One machine instruction, reduced to what control flow and address arithmetic need.
 * Only the decoders behind this header know an instruction set. */
#pragma once
#include "core/arch/architecture.h"
#include "core/base/list.h"

/* Arithmetic gives `destination` the result of `left` and `source`. */
enum opcode {
    OP_OTHER,
    OP_MOVE, /* widening ones too */
    OP_ADDRESS,
    OP_ADD,
    OP_SUBTRACT,
    OP_NEGATE,
    OP_SHIFT_LEFT,
    OP_MULTIPLY,          /* of `source` and the immediate, if it has one; plus `second` */
    OP_MULTIPLY_SUBTRACT, /* `second` less the product */
    OP_INSERT,            /* 16 bits of a constant, at `shift` */
    OP_AND,
    OP_OR,
    OP_SELECT,
    OP_EXCHANGE,
    OP_COMPARE,
    OP_TEST,
    OP_PUSH,
    OP_POP,
    OP_LEAVE,
    OP_REPEAT, /* a string instruction that loops by itself */
    OP_PREFETCH,
    OP_NOP,
    OP_CALL,
    OP_JUMP,
    OP_BRANCH,
    OP_RETURN,
    OP_HALT,
};

/* How an instruction changes the memory that it writes. Profiles store these numbers. */
enum write_kind {
    WRITE_NONE,
    WRITE_STORE,
    WRITE_UPDATE,   /* computes the new value from the old */
    WRITE_EXCHANGE, /* swaps it, with or without a comparison */
};

/* What branches test. Together they make a state, which is a number below 32. */
enum { FLAG_ZERO = 1, FLAG_SIGN = 2, FLAG_CARRY = 4, FLAG_OVERFLOW = 8, FLAG_PARITY = 16 };
/* A bit for each state without FLAG_ZERO. */
#define STATES_UNEQUAL 0x55555555U

/* An operand is a register's number, or one of these. */
enum {
    OPERAND_NONE = NONE,
    OPERAND_MEMORY = -2,
    OPERAND_IMMEDIATE = -3,
    OPERAND_SCALABLE = -4, /* the immediate, for each 16 bytes of the machine's vector length */
};

/* How much of a register counts. */
enum widening { WHOLE_WORD, UNSIGNED_HALF, SIGNED_HALF };

struct memory_operand {
    int64_t displacement; /* with `in_image`, an address as linked */
    int16_t write_back;   /* added to `base` once the access is made */
    int8_t base, index;   /* or NONE */
    uint8_t scale;
    uint8_t widening; /* of the index */
    /* enum access; 0 if the instruction touches no memory, or only pushes or pops */
    uint8_t access;
    uint16_t size;
    bool in_image;
    bool in_thread;   /* from the thread pointer */
    bool is_scalable; /* size and displacement are for the shortest vectors, and grow with them */
};

struct instruction {
    uint64_t address;
    uint64_t reads, writes; /* a bit a register; `reads` leaves out those that form the address */
    int64_t immediate;      /* or the target of a direct jump, branch or call */
    struct memory_operand memory;
    uint32_t taken_in; /* a bit for each state in which it branches; 0 if that is not known */
    uint8_t length;
    uint8_t operation; /* enum opcode */
    uint8_t write_kind;
    /* Bytes of the result that the flags describe; 0 if they are not so plain. */
    uint8_t flagged_size;
    /* A comparison has its first operand in both `destination` and `left`. A jump through a
     * register has that in `destination`, and a branch that tests one for 0 has it in `source`. */
    int8_t destination, left, source;
    int8_t second;   /* of a pair, the operand for the upper half */
    int8_t shift;    /* of `source`, to the left; to the right if negative */
    uint8_t latency; /* rough cycles, without the load's */
    /* A load that deals lanes of this size out to several registers, from `destination` on; and a
     * bit for each of those that its function has no use for. */
    uint8_t dealt_bytes, dealt_in_vain;
    bool has_immediate;
    bool sets_flags;
    bool is_signed;    /* it widens `source` with its sign */
    bool is_exclusive; /* one of a load and a store that fail if anything comes between them */
    bool packed;       /* computes on several lanes */
    bool floating;     /* works on vector or floating-point registers */
};

/* A load or store of two registers, each with half of the bytes. */
static inline bool instruction_is_pair(const struct instruction *instruction) {
    return instruction->operation == OP_MOVE && instruction->second != OPERAND_NONE;
}

/* Of each register that a plain load or store moves. */
static inline int instruction_moved_bytes(const struct instruction *instruction) {
    return instruction->memory.size >> instruction_is_pair(instruction);
}

static inline uint64_t operand_inputs(const struct memory_operand *memory) {
    return register_bit(memory->base) | register_bit(memory->index);
}

static inline uint64_t instruction_inputs(const struct instruction *instruction) {
    return instruction->reads | operand_inputs(&instruction->memory);
}

/* Without a base that is only stepped. */
static inline uint64_t instruction_results(const struct instruction *instruction) {
    return instruction->writes &
           ~(instruction->memory.write_back ? register_bit(instruction->memory.base) : 0);
}
