/* Two threads update one array. Taking alternate elements, both write every cache line; taking a
 * half each, they share none. */
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

enum { THREADS = 2, CELLS = 256, SWEEPS = 64 };

struct Tally {
    uint64_t cells[CELLS];
};

static void *tally_create(struct arena *arena, G_GNUC_UNUSED size_t count) {
    return ARENA_ARRAY(arena, struct Tally, 1);
}

/* Not inlined, so that the sweeps of a pass cannot be folded into one. */
G_GNUC_NO_INLINE static void sweep(struct Tally *tally, size_t first, size_t end, size_t step) {
    for (size_t i = first; i < end; i += step)
        tally->cells[i] = tally->cells[i] * 3 + i;
}

static void interleaved_update(void *data, struct kernel_pass pass) {
    for (int i = 0; i < SWEEPS; i++)
        sweep(data, pass.thread, CELLS, THREADS);
}

static void batched_update(void *data, struct kernel_pass pass) {
    size_t batch = CELLS / THREADS;
    for (int i = 0; i < SWEEPS; i++)
        sweep(data, pass.thread * batch, (pass.thread + 1) * batch, 1);
}

static uint64_t tally_checksum(const void *data, size_t count) {
    const struct Tally *tally = data;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = checksum_add(sum, tally->cells[i]);
    return sum;
}

const struct kernel kernel_interleave = {
    .name = "interleave",
    .summary = "two threads take alternate elements of an array",
    .answer = {ADVICE_CHUNK, "Tally", "Tally.cells[]"},
    .threads = THREADS,
    .element_size = sizeof(uint64_t),
    .default_bytes = sizeof(struct Tally),
    .fixed_size = true,
    .extra_visits = SWEEPS - 1,
    .fast = "batched",
    .layouts = {{"interleaved", tally_create, interleaved_update, .checksum = tally_checksum},
                {"batched", tally_create, batched_update, .checksum = tally_checksum}},
};
