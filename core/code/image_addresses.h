/* Where instructions have a fixed width, it takes several to reach an address in the image. This
 * joins them again, for code that is read in order and has no values. */
#pragma once
#include "core/arch/instruction.h"

/* Zero it to start, and wherever other code leads in. */
struct image_addresses {
    uint64_t is_address, is_loaded; /* a bit a register: it holds the address, or the word there */
    uint64_t of[GENERAL_REGISTERS];
};

/* The instruction as if it named its address whole. A jump or call through a register that was
 * loaded from the image has that place as its memory operand, with no access. */
struct instruction image_addresses_follow(struct image_addresses *known,
                                          const struct architecture *arch,
                                          struct instruction instruction);
