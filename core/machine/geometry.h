/* The caches and TLB of the machine that a run was recorded on, or that it models. */
#pragma once
#include "core/base/error.h"

#include <stdint.h>

enum { MALLOC_ALIGN = 16 };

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

/* The texts of --line-size, --l1, --l2, --llc and --tlb; NULL where a flag was not given. */
struct geometry_flags {
    char *line_size, *l1, *l2, *llc, *tlb;
};

/* 64-byte lines, 4 KB pages, L1 32K,8, L2 1M,16, LLC 32M,16 and TLB 1536,12. */
extern const struct geometry GEOMETRY_TYPICAL;

/* From sysfs and cpuid. What they do not tell is taken from GEOMETRY_TYPICAL. */
struct geometry geometry_of_this_machine(void);
/* The caches from a folder laid out as /sys/devices/system/cpu/cpu0/cache is. */
struct geometry geometry_of_sysfs(const char *folder);
/* Changes what the flags give, as "32K,8" or just "32K", and checks the result. */
bool geometry_apply_flags(struct geometry *geometry, const struct geometry_flags *flags,
                          GError **error);
void geometry_flags_clear(struct geometry_flags *flags);
/* "64", "32K", "1.25MB" or "2GiB", in powers of 1024. */
bool geometry_parse_size(const char *text, uint64_t *size);
/* Refuses shapes that no cache has, naming the flag that sets them. The number of sets need not be
 * a power of two. */
bool geometry_check(const struct geometry *geometry, GError **error);
/* What one page of page-table entries maps. */
static inline uint64_t geometry_huge_page(const struct geometry *geometry) {
    return (uint64_t)geometry->page_size * geometry->page_size / sizeof(uint64_t);
}
/* The nearest level that holds this many bytes. */
enum level geometry_level_holding(const struct geometry *geometry, double bytes);
/* "l1", "l2", "llc", "dram", "peer"; NULL for LEVEL_UNKNOWN. */
const char *level_name(enum level level);
/* From EAX of CPUID leaf 1 and EBX of leaf 0x80000006. */
struct cache_shape geometry_amd_tlb(uint32_t signature, uint32_t shapes);
