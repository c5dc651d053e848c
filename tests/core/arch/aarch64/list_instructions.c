/* Prints what the decoder makes of each word in a file, for a comparison with a disassembler. */
#include "core/arch/instruction.h"

#include <inttypes.h>
#include <stdio.h>

int main(void) {
    uint8_t bytes[4];
    struct instruction one;
    for (uint64_t address = 0; fread(bytes, sizeof bytes, 1, stdin); address += sizeof bytes) {
        if (!architecture_aarch64.decode(bytes, sizeof bytes, address, &one))
            return 1;
        const struct memory_operand *memory = &one.memory;
        g_autofree char *text = architecture_aarch64.text(bytes, sizeof bytes, address);
        printf("%d %d %d %d %d %" PRId64 " %d %d %" PRIu64 " %s\n", memory->access, memory->base,
               memory->index, memory->scale, memory->widening, memory->displacement,
               memory->write_back, memory->size, one.writes, text);
    }
    return 0;
}
