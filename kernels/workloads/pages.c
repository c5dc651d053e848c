/* Bumps one counter on each of many pages. The counters fit in cache, but with 4 KB pages their
 * translations do not fit in the TLB. */
#include "kernels/timing/random.h"
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

enum { PAGE = 4096, SLOTS_A_PAGE = PAGE / sizeof(uint64_t) };

struct SparseTable {
    uint64_t *slots;
    uint64_t *used;
};

static void *table_create(struct arena *arena, size_t count, bool huge) {
    struct SparseTable *table = ARENA_ARRAY(arena, struct SparseTable, 1);
    table->used = ARENA_ARRAY(arena, uint64_t, count);
    uint32_t *pages = ARENA_ARRAY(arena, uint32_t, count);
    table->slots = arena_take_pages(arena, count * PAGE, huge);
    uint64_t seed = 1;
    random_order(&seed, pages, count);
    for (size_t i = 0; i < count; i++) {
        table->used[i] = (uint64_t)pages[i] * SLOTS_A_PAGE + random_below(&seed, SLOTS_A_PAGE);
        table->slots[table->used[i]] = i;
    }
    return table;
}

static void *small_create(struct arena *arena, size_t count) {
    return table_create(arena, count, false);
}

static void *huge_create(struct arena *arena, size_t count) {
    return table_create(arena, count, true);
}

static void table_bump(void *data, struct kernel_pass pass) {
    struct SparseTable *table = data;
    for (size_t i = 0; i < pass.count; i++)
        table->slots[table->used[i]] += i;
}

static uint64_t table_checksum(const void *data, size_t count) {
    const struct SparseTable *table = data;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = checksum_add(sum, table->slots[table->used[i]]);
    return sum;
}

const struct kernel kernel_pages = {
    .name = "pages",
    .summary = "a few bytes on each of many pages",
    .answer = {ADVICE_HUGEPAGES, "SparseTable", "SparseTable.slots[]"},
    .threads = 1,
    .element_size = PAGE,
    .default_bytes = 128 << 20,
    .fast = "huge",
    .layouts = {{"small", small_create, table_bump, .checksum = table_checksum},
                {"huge", huge_create, table_bump, .checksum = table_checksum}},
};
