/* Sums one field of every sale, or counts the sales where it is large. Within records that takes
 * scalar code. In a column of its own, the same scalar code fetches less, and SIMD becomes
 * possible.
 */
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

enum { LARGE = 700 };

/* What each amount adds. Amounts are below 2^31, so the sign of a difference compares them. */
#define SUM_TERM(amount) (amount)
#define COUNT_TERM(amount) ((LARGE - (amount)) >> 31)

struct Sale {
    uint32_t amount;
    uint32_t shop;
    uint64_t time, customer;
    char product[24];
};

struct Sales {
    uint64_t total;
    struct Sale *records;
    uint32_t *amounts;
};

static uint32_t amount_of(size_t i) {
    return i * 37 % 1000;
}

static void *records_create(struct arena *arena, size_t count) {
    struct Sales *sales = ARENA_ARRAY(arena, struct Sales, 1);
    sales->records = ARENA_ARRAY(arena, struct Sale, count);
    for (size_t i = 0; i < count; i++)
        sales->records[i] = (struct Sale){.amount = amount_of(i), .time = i};
    return sales;
}

static void *column_create(struct arena *arena, size_t count) {
    struct Sales *sales = ARENA_ARRAY(arena, struct Sales, 1);
    sales->amounts = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        sales->amounts[i] = amount_of(i);
    return sales;
}

#define REDUCE_COLUMN(name, set, term)                                                             \
    void name(struct Sales *sales, size_t count) {                                                 \
        ints_##set lanes = {0};                                                                    \
        for (size_t i = 0; i < count; i += SIMD_LANES(set))                                        \
            lanes += term(INTS_AT(set, sales->amounts[i]));                                        \
        uint32_t parts[SIMD_LANES(set)], total = 0;                                                \
        memcpy(parts, &lanes, sizeof parts);                                                       \
        for (size_t i = 0; i < SIMD_LANES(set); i++)                                               \
            total += parts[i];                                                                     \
        sales->total += total;                                                                     \
    }

static void sum_records(void *data, struct kernel_pass pass) {
    struct Sales *sales = data;
    uint32_t total = 0;
    for (size_t i = 0; i < pass.count; i++)
        total += SUM_TERM(sales->records[i].amount);
    sales->total += total;
}

#define SUM_COLUMN(name, set) REDUCE_COLUMN(name, set, SUM_TERM)
SIMD_PATHS(sum_paths, SUM_COLUMN);

static void sum_column(void *data, struct kernel_pass pass) {
    sum_paths[pass.simd](data, pass.count);
}

static void count_records(void *data, struct kernel_pass pass) {
    struct Sales *sales = data;
    uint32_t large = 0;
    for (size_t i = 0; i < pass.count; i++)
        large += sales->records[i].amount > LARGE;
    sales->total += large;
}

#define COUNT_COLUMN(name, set) REDUCE_COLUMN(name, set, COUNT_TERM)
SIMD_PATHS(count_paths, COUNT_COLUMN);

static void count_column(void *data, struct kernel_pass pass) {
    count_paths[pass.simd](data, pass.count);
}

const struct kernel kernel_sum = {
    .name = "sum",
    .summary = "the sum of one field, scalar against SIMD",
    .answer = {ADVICE_SPLIT, "Sale", "Sale.amount"},
    .threads = 1,
    .element_size = sizeof(struct Sale),
    .default_bytes = 96 << 20,
    .fast = "simd",
    .layouts = {{"records", records_create, sum_records, .checksum = checksum_of_total},
                {"scalar", column_create, sum_column, .checksum = checksum_of_total},
                {"simd", column_create, sum_column, .checksum = checksum_of_total,
                 .vectorised = true}},
};

const struct kernel kernel_count = {
    .name = "count",
    .summary = "a count by one field, scalar against SIMD",
    .answer = {ADVICE_SPLIT, "Sale", "Sale.amount"},
    .threads = 1,
    .element_size = sizeof(struct Sale),
    .default_bytes = 96 << 20,
    .fast = "simd",
    .layouts = {{"records", records_create, count_records, .checksum = checksum_of_total},
                {"scalar", column_create, count_column, .checksum = checksum_of_total},
                {"simd", column_create, count_column, .checksum = checksum_of_total,
                 .vectorised = true}},
};
