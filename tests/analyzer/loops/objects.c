/* One hot loop over items, which then prints how many bytes of cache lines it touched.
 * tests/bench/bench_objects.py chooses STORAGE, ORDER, ITEM_SIZE and BYTES. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ARRAY, POOL, SEPARATE, STATIC, STACK };
enum { SWEEP, RANDOM, SKEWED, SHUFFLED, SUBSET, LIST, LIST_IN_ORDER };

#ifndef STORAGE
#define STORAGE 0
#define ORDER 0
#define ITEM_SIZE 96
#define BYTES 1000000
#endif

#define APART __attribute__((noinline))

struct Item {
    struct Item *next;
    char cold[ITEM_SIZE - 16];
    long worth;
};

enum { COUNT = BYTES / sizeof(struct Item), LINE = 64, STEPS = 20000, CHUNK_BYTES = 40000 };

static struct Item table[STORAGE == STATIC ? COUNT : 1];
static struct Item **items;
static long count = COUNT;

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 32;
}

/* When skewed, each doubling of the rank is picked as often. */
static inline long pick(uint64_t *state) {
    uint64_t index = next_random(state) * COUNT >> 32;
    return (long)(ORDER == SKEWED ? index >> next_random(state) % 12 : index);
}

static void allocate(struct Item *block) {
    struct Item *end = NULL;
    for (long i = 0; i < COUNT; i++) {
        if (STORAGE == POOL && block == end) {
            block = malloc(CHUNK_BYTES);
            end = block + CHUNK_BYTES / sizeof *block;
        }
        items[i] = STORAGE == SEPARATE ? malloc(sizeof *block) : block++;
        items[i]->worth = i % 7;
    }
}

static void arrange(void) {
    uint64_t state = 7;
    for (long i = COUNT - 1; i > 0 && (ORDER == SHUFFLED || ORDER == SUBSET || ORDER == LIST);
         i--) {
        long other = (long)(next_random(&state) * (i + 1) >> 32);
        struct Item *item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
    count = ORDER == SUBSET ? COUNT / 2 : COUNT;
    for (long i = 0; i < count && ORDER >= LIST; i++)
        items[i]->next = items[(i + 1) % count];
}

static long place;
static uint64_t picks = 1;
static const struct Item *cursor;

APART static long visit(const struct Item *block, long steps) {
    long sum = 0;
    for (long i = 0; i < steps; i++) {
        long at = ORDER == RANDOM || ORDER == SKEWED ? pick(&picks) : place + i;
        if (ORDER >= LIST)
            sum += cursor->worth, cursor = cursor->next;
        else if (ORDER <= SKEWED && STORAGE != POOL && STORAGE != SEPARATE)
            sum += block[at].worth;
        else
            sum += items[at]->worth;
    }
    return sum;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static long touched_lines(long visits) {
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (long i = 0; i < COUNT; i++) {
        low = (uintptr_t)items[i] < low ? (uintptr_t)items[i] : low;
        high = (uintptr_t)items[i] > high ? (uintptr_t)items[i] : high;
    }
    uint8_t *seen = calloc((high - low + ITEM_SIZE) / LINE / 8 + 2, 1);
    uint64_t state = 1;
    long lines = 0, most = ORDER == RANDOM ? 8L * COUNT : ORDER == SKEWED ? 80L * COUNT : count;
    for (long i = 0; i < visits && i < most; i++) {
        const struct Item *item = items[ORDER == RANDOM || ORDER == SKEWED ? pick(&state) : i];
        for (int link = 0; link <= (ORDER >= LIST); link++) {
            uintptr_t line =
                (link ? (uintptr_t)&item->next : (uintptr_t)&item->worth) / LINE - low / LINE;
            lines += !(seen[line / 8] & 1 << line % 8);
            seen[line / 8] |= 1 << line % 8;
        }
    }
    free(seen);
    return lines;
}

int main(int argc, char **argv) {
    struct Item local[STORAGE == STACK ? COUNT : 1];
    struct Item *heap = STORAGE == ARRAY ? malloc(COUNT * sizeof *heap) : NULL;
    struct Item *block = STORAGE == STATIC ? table : STORAGE == STACK ? local : heap;
    items = malloc(COUNT * sizeof(struct Item *));
    allocate(block);
    arrange();
    cursor = items[0];
    long sum = 0, visits = 0;
    double start = seconds(), length = argc > 1 ? strtod(argv[1], NULL) : 1;
    for (long checked = 0;
         visits < checked || (checked += 5L * STEPS, seconds() < start + length);) {
        long steps = count - place < STEPS ? count - place : STEPS;
        sum += visit(block, steps);
        place = (place + steps) % count;
        visits += steps;
    }
    length = seconds() - start;
    printf("%ld %f %ld\n", touched_lines(visits) * LINE, 1e9 * length / (double)visits, sum);
    free(heap);
    return 0;
}
