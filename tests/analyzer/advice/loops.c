/* Loops that deserve advice and look-alikes that do not. The argument names one, and it runs for
 * half a second of processor time. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline))

enum { MANY = 300000, FEW = 100, NODES = 1 << 20, SIDE = 2048, TABLE = 1 << 22 };
enum { BUCKETS = NODES / 8 };

struct crate {
    float place[3], speed[3];
    char label[100];
    int owner;
    double price, weight;
    char notes[88];
};

struct point {
    double x, y, z, w;
};

struct hop {
    struct hop *onward;
    long load[3];
};

static volatile double sink;
static struct crate *crates;
static struct point *points;
static struct hop *hops;
static float *image, *turned;
static uint32_t *keys, *values, *order;

static uint32_t next_random(uint64_t *state) {
    *state = *state * 0x2545f4914f6cdd1dU + 1;
    return *state >> 36;
}

static void *filled(size_t count, size_t size) {
    void *block = aligned_alloc(4096, count * size);
    if (!block)
        abort();
    return memset(block, 0, count * size);
}

APART static void slide(struct crate *all, size_t count) {
    for (size_t i = 0; i < count; i++) {
        all[i].place[0] += all[i].speed[0];
        all[i].place[1] += all[i].speed[1];
        all[i].place[2] += all[i].speed[2];
    }
}

APART static void appraise(const struct crate *all, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += all[i].price * all[i].weight;
    sink = sum;
}

APART static void slide_one(struct crate *crate) {
    crate->place[0] += crate->speed[0];
}

static void one_loop(void) {
    slide(crates, MANY);
}

static void two_loops(void) {
    slide(crates, MANY);
    appraise(crates, MANY);
}

static void by_call(void) {
    for (size_t i = 0; i < MANY; i++)
        slide_one(&crates[i]);
}

/* Each step finds the next object through a pointer in another type. */
static void separate_objects(void) {
    static struct tag { struct crate *crate; } * tags;
    static uint64_t state;
    if (!tags) {
        tags = filled(MANY / 256, 4096);
        for (size_t i = 0; i < MANY; i++)
            tags[i].crate = calloc(1, sizeof(struct crate));
    }
    for (size_t i = 0; i < MANY; i++)
        slide_one(tags[next_random(&state) % MANY].crate);
}

static void random_calls(void) {
    static uint64_t state;
    for (size_t i = 0; i < MANY; i++)
        slide_one(&crates[next_random(&state) % MANY]);
}

static void in_cache(void) {
    for (int i = 0; i < 10000; i++)
        slide(crates, FEW);
}

static void minor(void) {
    uint64_t state = 1;
    slide(crates, MANY);
    for (int i = 0; i < 400000000; i++)
        next_random(&state);
    sink = state;
}

static void dense(void) {
    for (size_t i = 0; i < NODES; i++)
        points[i].w += points[i].x * points[i].y + points[i].z;
}

static void list(void) {
    long sum = 0;
    for (const struct hop *hop = hops; hop; hop = hop->onward)
        sum += hop->load[0] + hop->load[1] + hop->load[2];
    sink = sum;
}

static void columns(void) {
    for (size_t x = 0; x < SIDE - 48; x++) {
        for (size_t y = 0; y < SIDE; y++)
            turned[x * SIDE + y] = image[y * (SIDE - 48) + x];
    }
}

static void pairs(void) {
    static uint64_t state;
    uint32_t sum = 0;
    for (int i = 0; i < NODES; i++) {
        uint32_t at = next_random(&state) % TABLE;
        sum += keys[at] ^ values[at];
    }
    sink = sum;
}

static void sorted_gather(void) {
    uint32_t sum = 0;
    for (int i = 0; i < TABLE; i++)
        sum = (sum * 31 + values[order[i]]) / 7 % 1000003;
    sink = sum;
}

APART static struct hop *chain_find(struct hop **buckets, uint32_t hash, long key) {
    struct hop *hop = buckets[hash % BUCKETS];
    while (hop && hop->load[0] != key)
        hop = hop->onward;
    return hop;
}

APART static long chain_sum(struct hop **buckets, uint32_t hash) {
    long sum = 0;
    for (struct hop *hop = buckets[hash % BUCKETS]; hop; hop = hop->onward)
        sum += hop->load[0];
    return sum;
}

static struct hop **chains(void) {
    static struct hop **buckets;
    if (buckets)
        return buckets;
    buckets = filled(BUCKETS, sizeof(void *));
    uint64_t state = 1;
    for (int i = 0; i < NODES; i++) {
        struct hop **first = &buckets[next_random(&state) % BUCKETS];
        hops[i].onward = *first;
        hops[i].load[0] = i;
        *first = &hops[i];
    }
    return buckets;
}

static void searched_chains(void) {
    static uint64_t state;
    for (int i = 0; i < BUCKETS; i++)
        sink = !chain_find(chains(), next_random(&state), i);
}

static void summed_chains(void) {
    static uint64_t state;
    for (int i = 0; i < BUCKETS; i++)
        sink = (double)chain_sum(chains(), next_random(&state));
}

static void link_hops(uint32_t count, int shuffled) {
    /* A full-period generator visits every node once. */
    for (uint32_t at = 0, i = 1; i < count; i++) {
        uint32_t next = shuffled ? (at * 1664525 + 1013904223) % NODES : i;
        hops[at].onward = &hops[next];
        at = next;
    }
}

static const struct {
    const char *name;
    void (*pass)(void);
} LOOPS[] = {
    {"one_loop", one_loop},
    {"two_loops", two_loops},
    {"by_call", by_call},
    {"in_cache", in_cache},
    {"minor", minor},
    {"dense", dense},
    {"tidy_list", list},
    {"short_tidy_list", list},
    {"shuffled_list", list},
    {"searched_chains", searched_chains},
    {"summed_chains", summed_chains},
    {"columns", columns},
    {"pairs", pairs},
    {"sorted_gather", sorted_gather},
    {"random_calls", random_calls},
    {"separate_objects", separate_objects},
};

int main(int count, char **words) {
    void (*pass)(void) = NULL;
    for (size_t i = 0; count == 2 && i < sizeof LOOPS / sizeof *LOOPS; i++) {
        if (!strcmp(words[1], LOOPS[i].name))
            pass = LOOPS[i].pass;
    }
    if (!pass)
        return 2;
    void *block = filled(MANY * sizeof *crates / 4096 + 1, 4096);
    crates = block, points = block, hops = block, image = block, keys = block;
    turned = image + SIDE * SIDE, values = keys + TABLE, order = values + TABLE;
    if (pass == list)
        link_hops(strstr(words[1], "short") ? NODES / 16 : NODES, !strstr(words[1], "tidy"));
    for (uint32_t i = 0; pass == sorted_gather && i < TABLE; i++)
        order[i] = i;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
        pass();
    return 0;
}
