/* Runs each part of a test program long enough to be sampled many times. */
#pragma once
#include <time.h>

#define APART __attribute__((noinline))

enum { COUNT = 1 << 16 };

static inline double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define PHASE(statement)                                                                           \
    for (double phase_end = cpu_seconds() + 0.04; cpu_seconds() < phase_end;) {                    \
        statement;                                                                                 \
        __asm__ volatile("" ::: "memory");                                                         \
    }

/* Visits every index once, in no order that a prefetcher can follow. */
static inline unsigned scattered(unsigned i) {
    i = i * 40503 % COUNT;
    i ^= i >> 7;
    return i * 2654435761U % COUNT;
}
