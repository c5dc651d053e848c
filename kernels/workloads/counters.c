/* Two threads each bump a counter of their own. Side by side, the counters share a cache line. At
 * 64 bytes apart they share a pair of lines, which some processors fetch together. */
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

#include <stdatomic.h>

enum { THREADS = 2, BUMPS = 4096 };

struct Counters {
    atomic_ulong hits;
    atomic_ulong misses;
};

struct Counters64 {
    _Alignas(64) atomic_ulong hits;
    _Alignas(64) atomic_ulong misses;
};

struct Counters128 {
    _Alignas(128) atomic_ulong hits;
    _Alignas(128) atomic_ulong misses;
};

/* The layouts differ in nothing but the struct. */
#define LAYOUT(prefix, type)                                                                       \
    static void *prefix##_create(struct arena *arena, G_GNUC_UNUSED size_t count) {                \
        return ARENA_ARRAY(arena, struct type, 1);                                                 \
    }                                                                                              \
    static void prefix##_bump(void *data, struct kernel_pass pass) {                               \
        struct type *counters = data;                                                              \
        if (pass.thread == 0)                                                                      \
            for (int i = 0; i < BUMPS; i++)                                                        \
                counters->hits += 1;                                                               \
        else                                                                                       \
            for (int i = 0; i < BUMPS; i++)                                                        \
                counters->misses += 3;                                                             \
    }                                                                                              \
    static uint64_t prefix##_checksum(const void *data, size_t count) {                            \
        const struct type *counters = data;                                                        \
        return checksum_add(checksum_add(count, counters->hits), counters->misses);                \
    }

LAYOUT(packed, Counters)
LAYOUT(pad64, Counters64)
LAYOUT(pad128, Counters128)

const struct kernel kernel_counters = {
    .name = "counters",
    .summary = "two threads' counters on one cache line",
    .answer = {ADVICE_PAD, "Counters", "Counters.hits Counters.misses"},
    .threads = THREADS,
    .element_size = sizeof(atomic_ulong),
    .default_bytes = sizeof(struct Counters),
    .fixed_size = true,
    .extra_visits = BUMPS - 1,
    .fast = "pad128",
    .layouts = {{"packed", packed_create, packed_bump, .checksum = packed_checksum},
                {"pad64", pad64_create, pad64_bump, .checksum = pad64_checksum},
                {"pad128", pad128_create, pad128_bump, .checksum = pad128_checksum}},
};
