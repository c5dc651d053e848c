/* Repeatable random numbers that are cheap enough for a timed loop. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Knuth's 64-bit linear congruential generator. */
#define RANDOM_MULTIPLIER UINT64_C(6364136223846793005)

static inline uint32_t random_below(uint64_t *state, uint32_t limit) {
    *state = *state * RANDOM_MULTIPLIER + 1;
    return (*state >> 32) * limit >> 32;
}

/* Fills `order` with 0 .. count - 1, shuffled. */
static inline void random_order(uint64_t *state, uint32_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t other = random_below(state, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}
