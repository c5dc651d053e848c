#include "core/code/image_addresses.h"

static void put_in_image(struct instruction *instruction, uint64_t address) {
    instruction->memory.base = NONE;
    instruction->memory.in_image = true;
    instruction->memory.displacement = (int64_t)address;
}

static void resolve(const struct image_addresses *known, const struct architecture *arch,
                    struct instruction *instruction) {
    const struct memory_operand *memory = &instruction->memory;
    if (known->is_address & register_bit(memory->base) && memory->index == NONE) {
        put_in_image(instruction, known->of[memory->base] + (uint64_t)memory->displacement);
    } else if (instruction->operation == OP_ADD && instruction->source == OPERAND_IMMEDIATE &&
               known->is_address & register_bit(instruction->left)) {
        instruction->operation = OP_ADDRESS;
        put_in_image(instruction, known->of[instruction->left] + (uint64_t)instruction->immediate);
    } else if ((instruction->operation == OP_CALL || instruction->operation == OP_JUMP) &&
               known->is_loaded & register_bit(instruction->destination)) {
        uint64_t slot = known->of[instruction->destination];
        put_in_image(instruction, slot);
        /* A TLS descriptor's function is given its own slot, and keeps every other register. */
        if (known->is_address & register_bit(arch->result) && known->of[arch->result] == slot)
            instruction->writes &= register_bit(arch->result) | register_bit(arch->link);
    }
}

struct instruction image_addresses_follow(struct image_addresses *known,
                                          const struct architecture *arch,
                                          struct instruction instruction) {
    resolve(known, arch, &instruction);
    known->is_address &= ~instruction.writes;
    known->is_loaded &= ~instruction.writes;
    int8_t result = instruction.destination;
    if (!instruction.memory.in_image || result < 0 || result >= GENERAL_REGISTERS ||
        (instruction.operation != OP_ADDRESS && instruction.operation != OP_MOVE))
        return instruction;
    known->of[result] = (uint64_t)instruction.memory.displacement;
    if (instruction.operation == OP_ADDRESS)
        known->is_address |= register_bit(result);
    else if (instruction_moved_bytes(&instruction) == WORD_SIZE)
        known->is_loaded |= register_bit(result);
    return instruction;
}
