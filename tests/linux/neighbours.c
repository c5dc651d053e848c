/* For that many seconds, two threads write to one line. With no argument, it prints the
 * microseconds that a thread takes to start and end. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WRITES_A_FRAME = 20000, STARTS = 200 };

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

static void *work(void *is_endless) {
    while (is_endless)
        tally.right++;
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    double start = now();
    if (argc == 1) {
        for (int i = 0; i < STARTS; i++)
            if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
                return 1;
        printf("%.0f\n", (now() - start) * 1e6 / STARTS);
        return 0;
    }
    if (pthread_create(&thread, NULL, work, &thread))
        return 1;
    while (now() < start + strtod(argv[1], NULL))
        tick();
    return 0;
}
