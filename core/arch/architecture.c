#include "core/arch/architecture.h"

const struct architecture *const architectures[] = {&architecture_x86_64, &architecture_aarch64,
                                                    NULL};

#if defined(__x86_64__)
const struct architecture *const host_architecture = &architecture_x86_64;
#elif defined(__aarch64__) && !defined(__AARCH64EB__)
const struct architecture *const host_architecture = &architecture_aarch64;
#else
#error "dodprof runs on x86-64 and little-endian AArch64"
#endif

const struct architecture *architecture_of_machine(uint16_t elf_machine) {
    const struct architecture *const *each = architectures;
    while (*each && (*each)->elf_machine != elf_machine)
        each++;
    return *each;
}
