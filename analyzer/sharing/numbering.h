/* Numbers 128-bit keys from 0 in the order in which they first appear, in one flat table. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty one. */
struct numbering {
    struct numbering_key {
        uint64_t high, low;
    } * keys;        /* by number */
    uint32_t *slots; /* a number plus 1, or 0 */
    size_t count, capacity;
};

/* A new key gets `count` as it was before the call. */
uint32_t numbering_get(struct numbering *numbering, uint64_t high, uint64_t low);
void numbering_clear(struct numbering *numbering);
