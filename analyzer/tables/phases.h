/* Joins neighbouring slices of a run into phases. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* The costliest fields each have a kind; then come all other accesses, and the rest of the time. */
enum { MIX_FIELDS = 24, MIX_OTHER = MIX_FIELDS, MIX_NO_ACCESS, MIX_KINDS };

struct mix {
    double samples[MIX_KINDS];
};

/* Numbers each slice's phase from 0. A run that only goes back and forth has one. */
void phases_find(const struct mix *slices, size_t count, uint32_t *phases);
