/* A range of addresses, and look-up in arrays whose elements begin with one. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
};

static inline bool range_holds(struct range range, uint64_t address) {
    return range.start <= address && address < range.end;
}

/* By start, and at one start the longest last. */
void ranges_sort(GArray *ranges);
/* The element of a sorted array that holds the address, or NULL. Ranges may nest a little. */
void *ranges_find(GArray *ranges, uint64_t address);
