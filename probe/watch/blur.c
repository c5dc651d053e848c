#include "probe/watch/blur.h"

/* A table with a line for each value of a byte. */
enum { SMALL_TABLE_BYTES = 16 << 10 };

void blur_burst(struct hit *hits, size_t count, const struct memory_operand *operand,
                uint32_t line_size) {
    uint64_t low = UINT64_MAX, high = 0;
    bool rises = false, falls = false;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, hits[i].address);
        high = MAX(high, hits[i].address);
        rises |= i && hits[i].address > hits[i - 1].address;
        falls |= i && hits[i].address < hits[i - 1].address;
    }
    bool is_lookup =
        operand->index != NONE && operand->size <= 4 && operand->scale == operand->size;
    for (size_t i = 1; i < count && rises && falls; i++) {
        if (high - low < SMALL_TABLE_BYTES) {
            hits[i].address = 0;
        } else if (is_lookup) {
            hits[i].address -= hits[i].address % line_size;
            hits[i].flags |= HIT_ROUNDED;
        }
    }
}
