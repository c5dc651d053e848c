/* One loop for each order of access. */
#include "phases.h"

#include <stdlib.h>

enum { PITCH = 1000 };

struct item {
    struct item *next;
    long hot;
    long cold[13];
    long written;
};

long sum;

APART void sweep(struct item *items) {
    for (unsigned i = 0; i < COUNT; i++)
        items[i].written = items[i].hot + 1;
}

APART void pick(const struct item *items) {
    for (unsigned i = 0; i < COUNT; i++)
        sum += items[scattered(i)].hot;
}

APART void gather(struct item *items, const unsigned *order) {
    for (unsigned i = 0; i < COUNT; i++)
        items[order[i]].hot++;
}

APART void chase(const struct item *item) {
    for (; item; item = item->next)
        sum += item->hot;
}

APART void down_columns(int *cells, long pitch) {
    for (long column = 0; column < pitch; column++)
        for (long row = 0; row < PITCH; row++)
            cells[row * pitch + column] += (int)row;
}

APART void touch(struct item *item) {
    item->hot++;
}

APART void call_for_each(struct item *items) {
    for (unsigned i = 0; i < COUNT; i++)
        touch(&items[i]);
}

int main(int argc, char **argv) {
    struct item *items = aligned_alloc(sizeof *items, COUNT * sizeof *items);
    unsigned *order = calloc(COUNT, sizeof *order);
    int *cells = calloc(PITCH, PITCH * sizeof *cells);
    for (unsigned i = 0; i < COUNT; i++) {
        order[i] = scattered(i);
        items[order[i]] = (struct item){.next = i + 1 < COUNT ? &items[scattered(i + 1)] : NULL};
    }
    for (int round = 0; round < 2; round++) {
        PHASE(sweep(items))
        PHASE(pick(items))
        PHASE(gather(items, order))
        PHASE(chase(items))
        PHASE(down_columns(cells, PITCH + argc - 1))
        PHASE(call_for_each(items))
    }
    return !argv;
}
