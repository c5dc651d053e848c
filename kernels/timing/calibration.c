#include "kernels/timing/calibration.h"

#include "core/base/statistics.h"
#include "kernels/timing/arena.h"
#include "kernels/timing/threads.h"

#include <glib.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    LINE = 64,
    ROUNDS = 5,
    CHASE_STEPS = 20000,
    SWEPT_BYTES_MIN = 16 << 20,
    CYCLE_STEPS = 300000,
    SKIPPED_LINES = 4, /* one of so many is read */
    WORK_STEPS = 64,
    LOOP_INSTRUCTIONS = 16, /* of a scattered load, about */
    HUGE_PAGE = 2 << 20,
    ATOMIC_STEPS = 100000,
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

/* Reads one line in every `step`. Lines so far apart can use only that part of a cache's sets. */
static void time_sweep(const volatile uint64_t *words, size_t size, size_t step,
                       uint32_t *picoseconds) {
    size_t passes = MAX(SWEPT_BYTES_MIN / size / step, 1);
    double start = nanoseconds();
    for (size_t pass = 0; pass < passes; pass++)
#pragma GCC unroll 4
        for (size_t at = 0; at < size / sizeof *words; at += step * LINE / sizeof *words)
            (void)words[at];
    keep_best(picoseconds, start, (double)passes * (double)size / LINE / (double)step);
}

/* Loads in no order, of one line in each `unit` bytes. */
struct tour {
    const volatile uint64_t *words;
    size_t units, unit;
    uint64_t steps;
};

/* Comes to no line twice before it has been to all. Lines of pages fall on all of a cache's sets.
 */
static inline size_t next_word(struct tour *tour) {
    uint64_t at = ++tour->steps * 0x9e3779b1U & (tour->units - 1);
    at ^= at >> 5;
    return (at * tour->unit + ((at + at / LINE) * LINE & (tour->unit - 1))) / sizeof(uint64_t);
}

/* The memory holds zeroes, so each load only delays the next address. */
static inline void time_chase(struct tour *tour, uint32_t *picoseconds) {
    struct tour own = *tour;
    uint64_t loaded = 0;
    double start = nanoseconds();
    for (int i = 0; i < CHASE_STEPS; i++)
        loaded = own.words[next_word(&own) + loaded];
    keep_best(picoseconds, start, CHASE_STEPS);
    *tour = own;
}

static inline void time_scatter(struct tour *tour, uint32_t *picoseconds) {
    struct tour own = *tour;
    double start = nanoseconds();
    for (int i = 0; i < CHASE_STEPS; i++)
        (void)own.words[next_word(&own)];
    keep_best(picoseconds, start, CHASE_STEPS);
    *tour = own;
}

/* Work that waits for each load fills the core, so that it starts fewer of the later ones. */
static void time_scatter_with_work(struct tour *tour, uint32_t *picoseconds) {
    struct tour own = *tour;
    double start = nanoseconds();
    for (int i = 0; i < CHASE_STEPS; i++) {
        uint64_t value = own.words[next_word(&own)];
#pragma GCC unroll 64
        for (int k = 0; k < WORK_STEPS; k++) {
            value += value;
            __asm__ volatile("" : "+r"(value));
        }
    }
    keep_best(picoseconds, start, CHASE_STEPS);
    *tour = own;
}

/* NULL if there is no room. */
static volatile uint64_t *map_and_touch(size_t size, int advice, uint32_t *picoseconds) {
    char *block =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    volatile uint64_t *words = (void *)(block + -(uintptr_t)block % HUGE_PAGE);
    size_t page = getpagesize();
    madvise((void *)words, size, advice);
    double start = nanoseconds();
    for (size_t at = 0; at < size; at += page)
        words[at / sizeof *words] = 0;
    keep_best(picoseconds, start, (double)size / (double)page);
    return words;
}

/* With one line in each page the data stays in cache, which leaves the time of the page walks. */
static void time_pages(const volatile uint64_t *words, struct line_times *times) {
    for (int i = 0; i < SPEED_SIZES; i++) {
        struct tour tour = {words, MAX(speeds_size(i) / getpagesize(), 1), getpagesize(), 0};
        while (tour.steps < 2 * tour.units)
            (void)words[next_word(&tour)];
        time_scatter(&tour, &times[i].scattered_page);
        time_chase(&tour, &times[i].serial_page);
    }
}

/* More pages never cost less, so a lower figure is noise. */
static uint32_t excess(uint32_t more, uint32_t less, uint32_t for_fewer_pages) {
    return MAX(more > less ? more - less : 1, for_fewer_pages);
}

static void measure_huge_pages(struct speeds *speeds, const struct line_times *on_small) {
    struct line_times on_huge[SPEED_SIZES] = {0};
    const volatile uint64_t *words =
        map_and_touch(speeds_size(SPEED_SIZES - 1), MADV_HUGEPAGE, &speeds->huge_fault);
    if (!words)
        return;
    for (int round = 0; round < ROUNDS; round++)
        time_pages(words, on_huge);
    for (int i = 0; i < SPEED_SIZES; i++) {
        struct line_times *times = &speeds->at[i], *fewer = i ? times - 1 : times;
        times->scattered_page =
            excess(on_small[i].scattered_page, on_huge[i].scattered_page, fewer->scattered_page);
        times->serial_page =
            excess(on_small[i].serial_page, on_huge[i].serial_page, fewer->serial_page);
    }
}

static void measure(struct speeds *speeds, bool has_huge_pages) {
    size_t largest = speeds_size(SPEED_SIZES - 1);
    const volatile uint64_t *words = map_and_touch(largest, MADV_NOHUGEPAGE, &speeds->fault);
    if (!words)
        return;
    struct line_times on_small[SPEED_SIZES] = {0};
    uint32_t with_work = 0;
    /* Each figure's rounds lie far apart, as a neighbour's noise comes in spells. */
    for (int round = 0; round < ROUNDS; round++) {
        struct tour tour;
        for (int i = 0; i < SPEED_SIZES; i++) {
            uint32_t *times = speeds->at[i].of_walk;
            tour = (struct tour){words, speeds_size(i) / LINE, LINE, 0};
            time_cycle(&speeds->cycle);
            /* A cache takes a pass or two to fill with the data. */
            for (int pass = 0; pass < (i + 2 < SPEED_SIZES ? 2 : 1); pass++) {
                time_sweep(words, speeds_size(i), SKIPPED_LINES, &times[WALK_SKIPPING]);
                time_sweep(words, speeds_size(i), 1, &times[WALK_DENSE]);
            }
            time_chase(&tour, &times[WALK_SERIAL]);
            time_scatter(&tour, &times[WALK_SCATTERED]);
        }
        time_scatter_with_work(&tour, &with_work);
        time_pages(words, on_small);
    }
    speeds->window = MAX((uint64_t)speeds->at[SPEED_SIZES - 1].of_walk[WALK_SERIAL] *
                             (WORK_STEPS + LOOP_INSTRUCTIONS) / MAX(with_work, 1),
                         1);
    munmap((void *)words, largest);
    if (has_huge_pages)
        measure_huge_pages(speeds, on_small);
}

struct contest {
    _Alignas(2 * LINE) uint64_t counters[2];
    _Alignas(2 * LINE) uint32_t picoseconds[2];
};

/* In the thread's own time, which does not run while it waits for a CPU. */
static void contend(void *context, unsigned thread) {
    struct contest *contest = context;
    double start = nanoseconds();
    for (int i = 0; i < ATOMIC_STEPS; i++)
        __atomic_fetch_add(&contest->counters[thread], 1, __ATOMIC_RELAXED);
    keep_best(&contest->picoseconds[thread], start, ATOMIC_STEPS);
}

/* Threads that did not run together are as fast as one, so here the middle round counts. */
static void measure_contention(struct speeds *speeds) {
    struct contest alone = {0};
    double rounds[ROUNDS] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        struct contest both = {0};
        contend(&alone, 0);
        if (threads_core_count() >= 2)
            threads_time(2, contend, &both);
        rounds[round] = both.picoseconds[0];
    }
    double contended = statistics_median(rounds, ROUNDS);
    speeds->atomic = alone.picoseconds[0];
    speeds->transfer = contended > 2.0 * speeds->atomic ? (uint32_t)contended - speeds->atomic : 0;
}

bool calibration_measure(struct speeds *speeds) {
    struct speeds *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return false;
    bool has_huge_pages = arena_has_huge_pages();
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        measure(shared, has_huge_pages);
        _exit(0);
    }
    int status = -1;
    bool has_ended = child > 0 && waitpid(child, &status, 0) == child && status == 0;
    *speeds = *shared;
    munmap(shared, sizeof *shared);
    measure_contention(speeds);
    return has_ended && speeds_are_measured(speeds);
}
