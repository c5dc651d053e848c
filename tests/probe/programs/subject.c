/* A program to sample: subject MODE [N]. Modes with threads say "ready", and run until their input
 * ends or they are terminated. */
#include "tests/probe/programs/subject.h"

#include <dlfcn.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct Ledger {
    atomic_long entries;
    atomic_long totals;
};

static _Alignas(128) struct Ledger ledger;
static _Alignas(128) atomic_bool stopping;
static _Alignas(128) long argument;
static char *line, *own_path;
static _Thread_local atomic_long own_count;

static long cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define FOR_CPU_MS(ms)                                                                             \
    for (long end = cpu_ms() + (ms); cpu_ms() < end;)                                              \
        for (int iteration = 0; iteration < 20000; iteration++)
#define UNTIL_STOPPED                                                                              \
    while (!stopping)                                                                              \
        for (int iteration = 0; iteration < 1000; iteration++)

static void spin(void) {
    FOR_CPU_MS(argument) {
        ledger.entries++;
    }
}

static void spin_on_own(void) {
    FOR_CPU_MS(argument) {
        atomic_fetch_add(&own_count, 1);
    }
}

static void spin_in_kernel(void) {
    static char bytes[1 << 16];
    for (long end = cpu_ms() + argument; cpu_ms() < end;)
        (void)!getrandom(bytes, sizeof bytes, 0);
}

static void spin_in_lock(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    FOR_CPU_MS(argument) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
}

static void spin_on_huge_pages(void) {
    enum { HUGE_PAGE = 2 << 20, BYTES = 8 * HUGE_PAGE, COLLAPSE = 25 };
    char *memory = aligned_alloc(HUGE_PAGE, BYTES);
    /* MADV_COLLAPSE, unlike advice, says whether it worked. */
    if (!memory || madvise(memset(memory, 1, BYTES), BYTES, COLLAPSE) != 0)
        exit(1);
    spin();
    free(memory);
}

static void crash(void) {
    spin();
    abort();
}

/* Time in a forked child, in the program that it then runs, and in a library loaded late. */
static void family(void) {
    if (fork() == 0) {
        spin();
        execl(own_path, own_path, "spin", "50", NULL);
        _exit(1);
    }
    wait(NULL);
    void *library = dlopen("libm.so.6", RTLD_NOW);
    double (*sine)(double) = library ? dlsym(library, "sin") : NULL;
    if (!sine)
        exit(1);
    FOR_CPU_MS(argument) {
        sine(iteration);
    }
}

static long bump_counter(void) {
    long bumps = 0;
    UNTIL_STOPPED {
        atomic_fetch_add((atomic_long *)(line + COUNTER_OFFSET), 1);
        bumps++;
    }
    return bumps;
}

/* As unoptimised code does, the load overwrites the register that held its address. */
static long read_limit(void) {
    UNTIL_STOPPED {
        uint64_t value;
#ifdef __aarch64__
        __asm__ volatile("ldr %0, %1; ldr %w0, [%0, %2]"
#else
        __asm__ volatile("mov %1, %0; movl %c2(%0), %k0"
#endif
                         : "=&r"(value)
                         : "m"(line), "i"(LIMIT_OFFSET));
    }
    return 0;
}

static long read_counter(void) {
    UNTIL_STOPPED {
        (void)*(volatile long *)(line + COUNTER_OFFSET);
    }
    return 0;
}

static long bump_entries(void) {
    long bumps = 0;
    UNTIL_STOPPED {
        ledger.entries++;
        bumps++;
    }
    return bumps;
}

static long bump_totals(void) {
    long bumps = 0;
    UNTIL_STOPPED {
        ledger.totals++;
        bumps++;
    }
    return bumps;
}

struct worker {
    pthread_t thread;
    long (*work)(void);
    int cpu_rank;
    long bumps;
};

static void pin(int rank) {
    cpu_set_t allowed, one;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && rank-- == 0) {
            CPU_ZERO(&one);
            CPU_SET(cpu, &one);
            sched_setaffinity(0, sizeof one, &one);
        }
    }
}

static void *run_worker(void *data) {
    struct worker *worker = data;
    pin(worker->cpu_rank);
    worker->bumps = worker->work();
    return NULL;
}

static void say_ready(void) {
    puts("ready");
    fflush(stdout);
}

/* Fails unless every addition that the workers made is there. */
static void run_pair(long (*first)(void), long (*second)(void)) {
    struct worker workers[] = {{.work = first}, {.work = second, .cpu_rank = 1}};
    for (int i = 0; i < 2; i++)
        pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]);
    say_ready();
    while (getchar() != EOF)
        continue;
    stopping = true;
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i].thread, NULL);
    long added = ledger.entries + ledger.totals + *(long *)(line + COUNTER_OFFSET);
    exit(added != workers[0].bumps + workers[1].bumps);
}

static void neighbours(void) {
    run_pair(bump_counter, read_limit);
}

static void readers(void) {
    run_pair(read_counter, read_limit);
}

static void server(void) {
    run_pair(bump_entries, bump_totals);
}

/* Takes all four watchpoints of its threads, as a debugger might. */
static void debugged(void) {
    static long unused[4];
    for (int i = 0; i < 4; i++) {
        struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
                                       .size = sizeof attr,
                                       .bp_type = HW_BREAKPOINT_W,
                                       .bp_addr = (uintptr_t)&unused[i],
                                       .bp_len = sizeof(long),
                                       .inherit = 1,
                                       .exclude_kernel = 1};
        syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    }
    server();
}

static void *spin_when_told(void *barrier) {
    pthread_barrier_wait(barrier);
    spin();
    return NULL;
}

/* Waits with N threads for a line of input. Then those, a new thread and a new child each spin. */
static void crowd(void) {
    long count = argument + 1;
    argument = 20;
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, count);
    for (long i = 0; i < count; i++) {
        if (i == count - 1) {
            say_ready();
            getchar();
        }
        pthread_create(&threads[i], NULL, spin_when_told, &barrier);
    }
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    if (fork() == 0)
        spin();
    wait(NULL);
}

static void spin_when_asked(void) {
    say_ready();
    getchar();
    spin();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"spin", spin},
        {"own", spin_on_own},
        {"kernel", spin_in_kernel},
        {"lock", spin_in_lock},
        {"crash", crash},
        {"huge", spin_on_huge_pages},
        {"family", family},
        {"neighbours", neighbours},
        {"readers", readers},
        {"server", server},
        {"debugged", debugged},
        {"crowd", crowd},
        {"asked", spin_when_asked},
    };
    own_path = argv[0];
    argument = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    line = mmap((void *)SUBJECT_LINE, 4096, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0);
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
