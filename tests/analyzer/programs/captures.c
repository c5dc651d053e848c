/* OpenMP bodies, with each way in which they get at the variables around them. */
#include "phases.h"

#include <stdlib.h>

enum { APART_BY = 16, LENGTH = COUNT * APART_BY, ON_STACK = 1 << 19 };

static inline unsigned far(unsigned i) {
    return scattered(i) * APART_BY;
}

APART void replace(float **pointer) {
    *pointer = calloc(LENGTH, sizeof **pointer);
    __asm__ volatile("" : : "r"(pointer) : "memory");
}

/* Enough of them that clang passes the last on the stack. */
static inline void blend(int which, float *first, float *second, float *third, float *fourth,
                         float *last) {
#pragma omp parallel for num_threads(1)
    for (unsigned i = 0; i < COUNT; i++) {
        if (which == 0)
            first[far(i)]++;
        else if (which == 1)
            second[i] = third[i] + fourth[i];
        else
            last[far(i)] *= 3;
    }
}

APART void by_address(void) {
    static float *once;
    if (!once)
        replace(&once);
    float *lent = once;
    __asm__ volatile("" : : "r"(&lent) : "memory");
#pragma omp parallel for num_threads(1)
    for (unsigned i = 0; i < COUNT; i++)
        lent[far(i)]++;
}

APART void by_copy(float *copied) {
#pragma omp parallel for num_threads(1) firstprivate(copied)
    for (unsigned i = 0; i < COUNT; i++)
        copied[far(i)]++;
}

APART void on_stack(void) {
    int counts[ON_STACK];
    __asm__ volatile("" : : "r"(counts) : "memory");
#pragma omp parallel for num_threads(1)
    for (unsigned i = 0; i < COUNT; i++)
        __atomic_fetch_add(&counts[far(i) % ON_STACK], 1, __ATOMIC_RELAXED);
}

int main(void) {
    float *blocks[5];
    for (int i = 0; i < 5; i++)
        replace(&blocks[i]);
    for (volatile int which = 0; which < 3; which += 2)
        PHASE(blend(which, blocks[0], blocks[1], blocks[2], blocks[3], blocks[4]))
    PHASE(by_address())
    PHASE(by_copy(blocks[0]))
    PHASE(on_stack())
}
