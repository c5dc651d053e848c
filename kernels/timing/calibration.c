#include "kernels/timing/calibration.h"

#include <glib.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    LINE = 64,
    ROUNDS = 3,
    CHASE_STEPS = 30000,
    SWEPT_BYTES_MIN = 16 << 20,
    CYCLE_STEPS = 300000
};

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

/* Noise only adds time, so the best round counts. */
static void keep_best(uint32_t *picoseconds, double since, double count) {
    double each = CLAMP(1e3 * (nanoseconds() - since) / count, 1, G_MAXUINT32);
    *picoseconds = *picoseconds ? MIN(*picoseconds, (uint32_t)each) : (uint32_t)each;
}

static void time_cycle(uint32_t *picoseconds) {
    enum { ADDS = 4 };
    uint64_t sum = 1;
    double start = nanoseconds();
    for (int i = 0; i < CYCLE_STEPS; i++) {
#pragma GCC unroll 4
        for (int k = 0; k < ADDS; k++) {
            sum += sum;
            __asm__ volatile("" : "+r"(sum));
        }
    }
    keep_best(picoseconds, start, (double)CYCLE_STEPS * ADDS);
}

static void time_sweep(const volatile uint64_t *words, size_t size, uint32_t *picoseconds) {
    size_t passes = MAX(SWEPT_BYTES_MIN / size, 1);
    double start = nanoseconds();
    for (size_t pass = 0; pass < passes; pass++)
#pragma GCC unroll 4
        for (size_t at = 0; at < size / sizeof *words; at += LINE / sizeof *words)
            (void)words[at];
    keep_best(picoseconds, start, (double)passes * (double)size / LINE);
}

/* The memory holds zeroes, so each load only delays the next address. The generator has a full
 * period, and so comes to no line twice. */
static void time_chase(const volatile uint64_t *words, size_t size, uint64_t *line,
                       uint32_t *picoseconds) {
    uint64_t at = *line, loaded = 0;
    double start = nanoseconds();
    for (int i = 0; i < CHASE_STEPS; i++) {
        at = (at * 6364136223846793005U + 1442695040888963407U) & (size / LINE - 1);
        loaded = words[(at ^ at >> 5) * (LINE / sizeof *words) + loaded];
    }
    *line = at;
    keep_best(picoseconds, start, CHASE_STEPS);
}

static void measure(struct speeds *speeds) {
    size_t largest = speeds_size(SPEED_SIZES - 1), page = getpagesize();
    volatile uint64_t *words =
        mmap(NULL, largest, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (words == MAP_FAILED)
        return;
    madvise((void *)words, largest, MADV_NOHUGEPAGE);
    double start = nanoseconds();
    for (size_t at = 0; at < largest; at += page)
        words[at / sizeof *words] = 0;
    keep_best(&speeds->fault, start, (double)largest / (double)page);
    for (int i = 0; i < SPEED_SIZES; i++) {
        uint64_t line = 0;
        for (int round = 0; round < ROUNDS; round++) {
            time_cycle(&speeds->cycle);
            time_sweep(words, speeds_size(i), &speeds->line[i]);
            time_chase(words, speeds_size(i), &line, &speeds->latency[i]);
        }
    }
}

bool calibration_measure(struct speeds *speeds) {
    struct speeds *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return false;
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        measure(shared);
        _exit(0);
    }
    int status = -1;
    bool has_ended = child > 0 && waitpid(child, &status, 0) == child && status == 0;
    *speeds = *shared;
    munmap(shared, sizeof *shared);
    return has_ended && speeds_are_measured(speeds);
}
