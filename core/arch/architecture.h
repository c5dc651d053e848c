/* What the rest of dodprof knows of an architecture: its registers, its ABI, how perf and ELF name
 * them, and its decoder. A subfolder defines each. Code and recordings bring their own, whatever
 * the host is. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Room for any architecture's. General registers have their DWARF numbers; the vector registers
 * are numbered from GENERAL_REGISTERS. */
enum {
    GENERAL_REGISTERS = 32,
    ALL_REGISTERS = GENERAL_REGISTERS + 32,
    ARGUMENT_REGISTERS = 8,
    WORD_SIZE = 8,
};

/* Where an interrupt finds a thread that waits for a load. */
enum landing {
    LANDS_UNKNOWN,
    LANDS_AFTER_LOAD,
    LANDS_AT_LOAD,
    LANDS_AT_USE, /* the load retires at once, and the first instruction to need it waits */
    LANDS_AFTER_USE,
    LANDING_COUNT,
};

/* As in perf's sample_regs masks. */
struct perf_numbering {
    uint8_t general[GENERAL_REGISTERS], ip;
    int8_t flags;     /* or NONE */
    uint64_t needed;  /* a mask of the general registers and ip */
    uint64_t foreign; /* bits that only another architecture's mask can have */
};

struct instruction;

struct architecture {
    const char *name;
    uint16_t elf_machine;
    uint32_t tls_descriptor; /* the type of that relocation */
    int general_registers;
    uint64_t address_bits; /* a pointer's other bits are a tag or a signature */
    uint32_t largest_page;
    enum landing landing; /* unknown where cores differ */

    int stack_pointer, frame_pointer, result;
    int link;           /* the register that a call leaves its return address in, or NONE */
    int return_address; /* its column in the unwind tables */
    int arguments[ARGUMENT_REGISTERS];
    int argument_count;
    uint64_t clobbered; /* a bit for each register that a call may change */

    int breakpoint_length;    /* as perf wants it for an instruction */
    bool traps_before_access; /* a watchpoint stops at its instruction, and not after it */
    struct perf_numbering perf;

    bool (*decode)(const uint8_t *bytes, size_t available, uint64_t address,
                   struct instruction *instruction);
    /* In the assembler's syntax. The caller frees it. */
    char *(*text)(const uint8_t *bytes, size_t available, uint64_t address);
    /* From the flags register to a state. NULL where perf does not sample one. */
    unsigned (*state_of_flags)(uint64_t flags);
    /* The register that DWARF gives this number, or NONE. */
    int (*register_of_dwarf)(uint64_t number);
    /* From the thread pointer to the program's own block of thread-local variables. */
    int64_t (*tls_block_offset)(uint64_t size, uint64_t align);
};

extern const struct architecture architecture_x86_64, architecture_aarch64;
/* Ends with NULL. */
extern const struct architecture *const architectures[];
extern const struct architecture *const host_architecture;
#define ARCHITECTURE_NAMES "x86-64 and AArch64"

/* NULL for one that dodprof does not decode. */
const struct architecture *architecture_of_machine(uint16_t elf_machine);

/* Of an interrupted thread. */
struct registers {
    uint64_t values[GENERAL_REGISTERS];
    uint64_t tls_base, flags; /* 0 if unknown */
    const struct architecture *arch;
};

static inline uint64_t register_bit(int number) {
    return number < 0 ? 0 : (uint64_t)1 << number;
}

/* What a call puts on the stack. */
static inline int call_bytes(const struct architecture *arch) {
    return arch->link < 0 ? WORD_SIZE : 0;
}
