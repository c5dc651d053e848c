/* One binary's functions, decoded when first asked for, in bounded memory. */
#pragma once
#include "core/code/values.h"

struct decoded {
    uint64_t start;
    struct function *function;
    struct values *values; /* see decoded_values */
};

struct decoder;

/* Borrows the binary. */
struct decoder *decoder_new(struct binary *binary);
void decoder_free(struct decoder *decoder);

/* NULL if no function is known there. It lasts until the next call. */
struct decoded *decoder_around(struct decoder *decoder, uint64_t address);
struct values *decoded_values(struct decoded *decoded);
