/* For that many seconds, two threads write to one line. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { WRITES_A_FRAME = 20000 };

struct Tally {
    volatile long left, right;
} __attribute__((aligned(64))) tally;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

__attribute__((noinline)) void tick(void) {
    for (int i = 0; i < WRITES_A_FRAME; i++)
        tally.left++;
}

static void *work(__attribute__((unused)) void *unused) {
    for (;;)
        tally.right++;
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    double start = now();
    if (argc != 2 || pthread_create(&thread, NULL, work, NULL))
        return 1;
    while (now() < start + strtod(argv[1], NULL))
        tick();
    return 0;
}
