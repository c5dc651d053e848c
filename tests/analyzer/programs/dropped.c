/* Pointers that gcc leaves in no variable, and a variable that it leaves in the wrong memory. */
#include "phases.h"

#include <stdlib.h>

typedef long lanes __attribute__((vector_size(16), may_alias));

struct entry {
    long key, rest[7];
};

struct part {
    long serial, rest[7];
};

struct index {
    struct entry **entries;
    short *ranks;
};

struct shelves {
    void **front, **back;
};

struct filter {
    long salt;
    unsigned char *bits;
};

static float *levels;
static int *evens, *odds;
volatile long sink;

/* gcc passes these two the member in place of the struct. */
static APART long key_at(const struct index *index, unsigned i) {
    return index->entries[scattered(i) * 8]->key;
}

static APART struct part *part_from(const struct shelves *shelves, unsigned i) {
    while (shelves->back[scattered(i)] && ((struct part *)shelves->back[scattered(i)])->serial)
        i++;
    return shelves->back[scattered(i)];
}

APART long test_bits(const struct filter *filter, unsigned i, lanes mask) {
    lanes group = *(const lanes *)&filter->bits[scattered(i) * 64L];
    lanes matches = group * mask;
    return matches[0] ^ matches[1];
}

/* Nothing here is a call, which would make gcc store the statics. Each load waits for the last. */
#define REPEATEDLY(statement)                                                                      \
    for (unsigned i = 0, last = 0; i < 16 * COUNT; i++)                                            \
    sink = last = (statement)

int main(void) {
    levels = calloc(COUNT, 64);
    evens = calloc(COUNT, 64), odds = calloc(COUNT, 64);
    for (unsigned i = 0; i < COUNT; i++)
        levels[i * 16] = (float)i, evens[i * 16] = odds[i * 16] = (int)i;
    REPEATEDLY((unsigned)(levels[scattered(i + last) * 16] * 3));
    REPEATEDLY(evens[scattered(i + last) * 16] + odds[scattered(i) * 16]);

    struct index index = {calloc(COUNT, 64), calloc(COUNT, 2)};
    struct shelves shelves = {calloc(COUNT, 8), calloc(COUNT, 8)};
    for (unsigned i = 0; i < COUNT; i++) {
        index.entries[i * 8] = calloc(1, sizeof(struct entry));
        shelves.back[i] = calloc(1, sizeof(struct part));
    }
    PHASE(for (unsigned i = 0; i < COUNT; i++) sink = key_at(&index, i + sink))
    PHASE(for (unsigned i = 0; i < COUNT; i++) sink = part_from(&shelves, i + sink)->serial)

    static struct filter filter;
    filter.bits = malloc(COUNT * 64);
    for (unsigned i = 0; i < COUNT; i++)
        filter.bits[i * 64] = (unsigned char)i;
    PHASE(for (unsigned i = 0; i < COUNT; i++) sink = test_bits(&filter, i + sink, (lanes){0}))
}
