/* Boxes are picked at random and read whole, so here an array of structs beats parallel arrays:
 * one cache line for each box instead of six. */
#include "kernels/timing/random.h"
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

struct Box {
    uint32_t left, right, top, bottom, front, back;
};

static struct Box first_box(size_t i) {
    return (struct Box){i % 10, 10 + i % 31, i % 12, 12 + i % 17, i % 5, 5 + i % 23};
}

struct Boxes {
    uint64_t volume, seed;
    uint32_t *left, *right, *top, *bottom, *front, *back;
};

static void *soa_create(struct arena *arena, size_t count) {
    struct Boxes *b = ARENA_ARRAY(arena, struct Boxes, 1);
    uint32_t **arrays[] = {&b->left, &b->right, &b->top, &b->bottom, &b->front, &b->back};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        *arrays[i] = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        struct Box box = first_box(i);
        b->left[i] = box.left;
        b->right[i] = box.right;
        b->top[i] = box.top;
        b->bottom[i] = box.bottom;
        b->front[i] = box.front;
        b->back[i] = box.back;
    }
    return b;
}

static void soa_measure(void *data, struct kernel_pass pass) {
    struct Boxes *b = data;
    uint64_t volume = 0, seed = b->seed;
    for (size_t n = 0; n < pass.count; n++) {
        size_t i = random_below(&seed, pass.count);
        uint64_t width = b->right[i] - b->left[i];
        volume += width * (b->bottom[i] - b->top[i]) * (b->back[i] - b->front[i]);
    }
    b->volume += volume;
    b->seed = seed;
}

struct Warehouse {
    uint64_t volume, seed;
    struct Box *boxes;
};

static void *aos_create(struct arena *arena, size_t count) {
    struct Warehouse *warehouse = ARENA_ARRAY(arena, struct Warehouse, 1);
    warehouse->boxes = ARENA_ARRAY(arena, struct Box, count);
    for (size_t i = 0; i < count; i++)
        warehouse->boxes[i] = first_box(i);
    return warehouse;
}

static void aos_measure(void *data, struct kernel_pass pass) {
    struct Warehouse *warehouse = data;
    uint64_t volume = 0, seed = warehouse->seed;
    for (size_t n = 0; n < pass.count; n++) {
        const struct Box *box = &warehouse->boxes[random_below(&seed, pass.count)];
        uint64_t width = box->right - box->left;
        volume += width * (box->bottom - box->top) * (box->back - box->front);
    }
    warehouse->volume += volume;
    warehouse->seed = seed;
}

const struct kernel kernel_lookup = {
    .name = "lookup",
    .summary = "random access to whole records, where AoS wins",
    .answer = {ADVICE_MERGE, "Boxes", "Boxes.*"},
    .threads = 1,
    .element_size = sizeof(struct Box),
    .default_bytes = 48 << 20,
    .fast = "aos",
    .layouts = {{"soa", soa_create, soa_measure, .checksum = checksum_of_total},
                {"aos", aos_create, aos_measure, .checksum = checksum_of_total}},
};
