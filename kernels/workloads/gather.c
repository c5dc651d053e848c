/* Hashes entries picked by an index. The hashing fills the processor's window, so that few misses
 * overlap unless the loop asks for its entries ahead of time. The digest depends on their order, so
 * the picks cannot be sorted. */
#include "kernels/timing/random.h"
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

enum { DISTANCE = 16 };

/* One cache line. */
struct Entry {
    uint64_t words[8];
};

struct Index {
    uint64_t digest;
    uint32_t *picks; /* with DISTANCE spare ones at the end */
    struct Entry *entries;
};

static void *index_create(struct arena *arena, size_t count) {
    struct Index *index = ARENA_ARRAY(arena, struct Index, 1);
    index->picks = ARENA_ARRAY(arena, uint32_t, count + DISTANCE);
    index->entries = ARENA_ARRAY(arena, struct Entry, count);
    random_order(&(uint64_t){1}, index->picks, count);
    for (size_t i = 0; i < count; i++)
        for (size_t word = 0; word < G_N_ELEMENTS(index->entries->words); word++)
            index->entries[i].words[word] = i + word;
    return index;
}

G_ALWAYS_INLINE static inline uint64_t hash(const struct Entry *entry) {
    uint64_t sum = 0;
#pragma GCC unroll 8
    for (size_t word = 0; word < G_N_ELEMENTS(entry->words); word++)
        sum = checksum_add(sum, entry->words[word]);
    return sum;
}

static void plain_digest(void *data, struct kernel_pass pass) {
    struct Index *index = data;
    uint64_t digest = 0;
    for (size_t i = 0; i < pass.count; i++)
        digest = 3 * digest + hash(&index->entries[index->picks[i]]);
    index->digest += digest;
}

static void prefetching_digest(void *data, struct kernel_pass pass) {
    struct Index *index = data;
    uint64_t digest = 0;
    for (size_t i = 0; i < pass.count; i++) {
        __builtin_prefetch(&index->entries[index->picks[i + DISTANCE]]);
        digest = 3 * digest + hash(&index->entries[index->picks[i]]);
    }
    index->digest += digest;
}

const struct kernel kernel_gather = {
    .name = "gather",
    .summary = "records picked by an index, with work on each",
    .answer = {ADVICE_PREFETCH, "Entry", "Entry.words[]"},
    .threads = 1,
    .element_size = sizeof(struct Entry) + sizeof(uint32_t),
    .default_bytes = 64 << 20,
    .fast = "prefetch",
    .layouts = {{"plain", index_create, plain_digest, .checksum = checksum_of_total},
                {"prefetch", index_create, prefetching_digest, .checksum = checksum_of_total}},
};
