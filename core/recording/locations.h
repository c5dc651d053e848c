/* Tells memory by what backs it, so that it is the same in every process that maps it. */
#pragma once
#include "core/recording/address_spaces.h"

/* An address in one process's private memory, or an offset in a shared file or segment. */
struct location {
    uint64_t space, offset;
};

static inline bool location_is_shared(struct location location) {
    return location.space >> 32;
}

static inline bool locations_equal(struct location a, struct location b) {
    return a.space == b.space && a.offset == b.offset;
}

/* `data` has data mappings, and may be NULL for none. */
struct location location_of(struct address_spaces *data, uint32_t pid, uint64_t time,
                            uint64_t address);
/* Where the process has it now, or 0. */
uint64_t location_address(struct address_spaces *data, uint32_t pid, struct location location);
/* Whether the process now has shared memory within the mapping's range. */
bool overlaps_shared_memory(struct address_spaces *data, const struct mapping *mapping);
