/* The members of struct architecture that read instructions. */
#pragma once
#include "core/arch/instruction.h"

bool x86_64_decode(const uint8_t *bytes, size_t available, uint64_t address,
                   struct instruction *instruction);
char *x86_64_text(const uint8_t *bytes, size_t available, uint64_t address);
unsigned x86_64_state_of_flags(uint64_t flags);
