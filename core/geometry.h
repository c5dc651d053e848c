/* The caches and TLB of the machine that a run was recorded on, or that it models. */
#pragma once
#include "core/error.h"

#include <stdint.h>

enum level { LEVEL_UNKNOWN, LEVEL_L1, LEVEL_L2, LEVEL_LLC, LEVEL_DRAM, LEVEL_PEER, LEVEL_COUNT };

struct cache_shape {
    uint64_t size; /* bytes for a cache, entries for a TLB */
    uint32_t ways;
};

struct geometry {
    uint32_t line_size;
    uint32_t page_size;
    struct cache_shape l1, l2, llc;
    struct cache_shape tlb; /* the last level */
};

struct geometry geometry_of_this_machine(void);
/* Refuses shapes that no cache has, naming the flag that sets them. */
bool geometry_check(const struct geometry *geometry, GError **error);
/* The nearest level that holds this many bytes. */
enum level geometry_level_holding(const struct geometry *geometry, double bytes);
/* "l1", "l2", "llc", "dram", "peer"; NULL for LEVEL_UNKNOWN. */
const char *level_name(enum level level);
