/* What the rest of dodprof knows of an architecture besides its instructions: its registers, its
 * ABI, and how perf and ELF name them. A subfolder defines all of it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Room for any architecture's. General registers have their DWARF numbers; the vector registers
 * are numbered from GENERAL_REGISTERS. */
enum {
    GENERAL_REGISTERS = 32,
    ALL_REGISTERS = GENERAL_REGISTERS + 32,
    ARGUMENT_REGISTERS = 8,
    WORD_SIZE = 8,
};

/* Of an interrupted thread. */
struct registers {
    uint64_t values[GENERAL_REGISTERS];
    uint64_t tls_base, flags; /* 0 if unknown */
};

struct calling_convention {
    int stack_pointer, frame_pointer, result;
    int return_address; /* its column in the unwind tables */
    int arguments[ARGUMENT_REGISTERS];
    int argument_count;
    uint64_t clobbered; /* a bit for each register that a call may change */
};

/* As in perf's sample_regs masks. */
struct perf_numbering {
    uint8_t general[GENERAL_REGISTERS], ip, flags;
    uint64_t needed;  /* a mask of the general registers and ip */
    uint64_t foreign; /* bits that only another architecture's mask can have */
};

struct architecture {
    const char *name;
    uint16_t elf_machine;
    int general_registers;
    int breakpoint_length; /* as perf wants it for an instruction */
    struct perf_numbering perf;
};

extern const struct architecture architecture;
extern const struct calling_convention convention;

/* The register that DWARF gives this number, or NONE. */
int register_of_dwarf(uint64_t number);
/* From the thread pointer to the program's own block of thread-local variables. */
int64_t tls_block_offset(uint64_t size, uint64_t align);

static inline uint64_t register_bit(int number) {
    return number < 0 ? 0 : (uint64_t)1 << number;
}
