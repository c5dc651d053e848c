/* Two threads share a line falsely. Macros set what it reports, and what padding does. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ITERATIONS 300000
#ifndef SLEEP_IF_SMALL
#define SLEEP_IF_SMALL 0
#endif
#ifndef IF_PADDED
#define IF_PADDED
#endif
#ifndef REPORT
#define REPORT printf("%ld at %ld\n", total, now.tv_nsec)
#endif

struct Stats {
    volatile long hits; // by the first thread
    volatile long misses;
};

static struct Stats stats;

static void *count_misses(void *unused) {
    for (int i = 0; i < ITERATIONS; i++)
        stats.misses++;
    return unused;
}

static void *count_hits(void *unused) {
    for (int i = 0; i < ITERATIONS; i++)
        stats.hits++;
    return unused;
}

int main(void) {
    pthread_t first, second;
    pthread_create(&first, NULL, count_hits, NULL);
    pthread_create(&second, NULL, count_misses, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    if (sizeof stats >= 64) {
        IF_PADDED;
    } else {
        usleep(SLEEP_IF_SMALL);
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long total = stats.hits + stats.misses;
    REPORT;
    return 0;
}
