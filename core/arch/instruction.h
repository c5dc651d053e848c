/* One machine instruction, reduced to what control flow and address arithmetic need.
 * Only the decoder behind this header knows an instruction set. */
#pragma once
#include "core/arch/architecture.h"
#include "core/base/list.h"

enum opcode {
    OP_OTHER,
    OP_MOVE, /* widening ones too */
    OP_ADDRESS,
    OP_ADD,
    OP_SUBTRACT,
    OP_NEGATE,
    OP_SHIFT_LEFT,
    OP_MULTIPLY, /* destination = source * immediate, if it has one */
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
enum { OPERAND_NONE = NONE, OPERAND_MEMORY = -2, OPERAND_IMMEDIATE = -3 };

struct memory_operand {
    int64_t displacement; /* with `in_image`, an address as linked */
    int16_t write_back;   /* added to `base` once the access is made */
    int8_t base, index;   /* or NONE */
    uint8_t scale;
    uint8_t
        access; /* enum access; 0 if the instruction touches no memory, or only pushes or pops */
    uint16_t size;
    bool in_image;
    bool in_thread; /* from the thread pointer */
};

struct instruction {
    uint64_t address;
    uint64_t reads, writes; /* a bit a register; `reads` leaves out those that form the address */
    int64_t immediate;      /* or the target of a direct jump, branch or call */
    struct memory_operand memory;
    uint32_t taken_in; /* a bit for each state in which it branches; 0 if it tests no flags */
    uint8_t length;
    uint8_t operation; /* enum opcode */
    uint8_t write_kind;
    uint8_t
        flagged_size; /* bytes of the result that the flags describe; 0 if they are not so plain */
    int8_t destination, source;
    int8_t second_destination; /* of a move that loads a pair: it gets the upper half */
    uint8_t latency;           /* rough cycles, without the load's */
    bool has_immediate;
    bool sets_flags;
    bool packed;   /* computes on several lanes */
    bool floating; /* works on vector or floating-point registers */
};

bool instruction_decode(const uint8_t *bytes, size_t available, uint64_t address,
                        struct instruction *instruction);
/* In the assembler's syntax. The caller frees it. */
char *instruction_text(const uint8_t *bytes, size_t available, uint64_t address);
unsigned state_of_flags(uint64_t flags_register);
