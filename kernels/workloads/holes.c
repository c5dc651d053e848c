/* A loop reads every field of each reading. With small fields between large ones, 28 of its 64
 * bytes are padding; sorted by size it takes 40. */
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

struct Reading {
    uint8_t sensor;
    uint64_t time;
    uint8_t scale;
    uint64_t value;
    uint8_t weight;
    uint64_t offset;
    uint8_t flags;
    uint64_t error;
};

struct SortedReading {
    uint64_t time, value, offset, error;
    uint8_t sensor, scale, weight, flags;
};

/* The layouts differ in nothing but the struct. */
#define LAYOUT(prefix, type)                                                                       \
    struct type##Log {                                                                             \
        uint64_t total;                                                                            \
        struct type *readings;                                                                     \
    };                                                                                             \
    static void *prefix##_create(struct arena *arena, size_t count) {                              \
        struct type##Log *log = ARENA_ARRAY(arena, struct type##Log, 1);                           \
        log->readings = ARENA_ARRAY(arena, struct type, count);                                    \
        for (size_t i = 0; i < count; i++)                                                         \
            log->readings[i] = (struct type){.sensor = i % 40,                                     \
                                             .time = i,                                            \
                                             .scale = i % 4,                                       \
                                             .value = i % 999,                                     \
                                             .weight = i % 3,                                      \
                                             .offset = i % 17,                                     \
                                             .flags = i % 2,                                       \
                                             .error = i % 5};                                      \
        return log;                                                                                \
    }                                                                                              \
    static void prefix##_total(void *data, struct kernel_pass pass) {                              \
        struct type##Log *log = data;                                                              \
        uint64_t total = 0;                                                                        \
        for (const struct type *r = log->readings, *end = r + pass.count; r < end; r++)            \
            total += (r->value * r->scale + r->offset) * r->weight + (r->time ^ r->sensor) +       \
                     (r->error & r->flags);                                                        \
        log->total += total;                                                                       \
    }

LAYOUT(padded, Reading)
LAYOUT(sorted, SortedReading)

const struct kernel kernel_holes = {
    .name = "holes",
    .summary = "padding between small and large fields",
    .answer = {ADVICE_REORDER, "Reading", "Reading.*"},
    .threads = 1,
    .element_size = sizeof(struct Reading),
    .default_bytes = 128 << 20,
    .fast = "sorted",
    .layouts = {{"padded", padded_create, padded_total, .checksum = checksum_of_total},
                {"sorted", sorted_create, sorted_total, .checksum = checksum_of_total}},
};
