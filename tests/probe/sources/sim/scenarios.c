/* Small programs whose behaviour in the simulator is known. Usage: scenarios NAME */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CELLS = 20000,
    PASSES = 5,
    PAGES = 4096,
    PAGE_SIZE = 4096,
    BUMPS = 1000000,
    ORPHAN_SECONDS = 120
};

struct cell {
    long read, updated;
    atomic_long locked;
    long rest[5];
};

_Alignas(64) volatile struct cell cells[CELLS];
_Alignas(64) struct counters { atomic_long mine, yours; } counters;
_Alignas(64) float lanes[8];

static void sweep(void) {
    for (int pass = 0; pass < PASSES; pass++) {
        for (int i = 0; i < CELLS; i++) {
            counters.mine += cells[i].read == 1;
            __asm__("addq $1, %0" : "+m"(cells[i].updated));
            cells[i].locked++;
        }
    }
}

static void vectors(void) {
    for (int i = 0; i < CELLS; i++)
        __asm__ volatile("vfmadd231ps %0, %%ymm1, %%ymm0" : : "m"(lanes) : "xmm0");
}

static void touch_pages(int advice) {
    volatile char *pages = aligned_alloc(2 << 20, PAGES * PAGE_SIZE);
    if (madvise((void *)pages, PAGES * PAGE_SIZE, advice) != 0)
        puts("no huge pages");
    for (int i = 0; i < PASSES * PAGES; i++)
        pages[i % PAGES * PAGE_SIZE] = 1;
    free((void *)pages);
}

static void small_pages(void) {
    touch_pages(MADV_NOHUGEPAGE);
}

static void huge_pages(void) {
    touch_pages(MADV_HUGEPAGE);
}

static atomic_int ready;

static void *bump(void *counter) {
    for (ready++; ready < 2;) {
    }
    for (int i = 0; i < BUMPS; i++)
        atomic_fetch_add((atomic_long *)counter, 1);
    return NULL;
}

static void bump_both(atomic_long *second, int apart) {
    pthread_t thread;
    ready = apart;
    pthread_create(&thread, NULL, bump, second);
    if (apart)
        pthread_join(thread, NULL);
    bump(&counters.mine);
    if (!apart)
        pthread_join(thread, NULL);
}

static void false_sharing(void) {
    bump_both(&counters.yours, 0);
}

static void true_sharing(void) {
    bump_both(&counters.mine, 0);
}

static void phases(void) {
    bump_both(&counters.yours, 1);
}

/* Sweeps before a fork, in both processes after it, and in the child once more after an exec. */
static const char *self;
static void family(void) {
    sweep();
    pid_t child = fork();
    sweep();
    if (child == 0)
        execl(self, self, "sweep", NULL);
    waitpid(child, NULL, 0);
}

static sigjmp_buf recovery;
static void recover(int signal) {
    siglongjmp(recovery, signal);
}

static void avx512(void) {
    __asm__ volatile("vpxord %zmm1, %zmm1, %zmm1");
}

static void probe_avx512(void) {
    signal(SIGILL, recover);
    if (!sigsetjmp(recovery, 1))
        avx512();
    sweep();
}

static void trap(void) {
    sweep();
    __builtin_trap();
}

static void forever(void) {
    for (;;)
        sweep();
}

/* Prints the id of a child that has swept at least once, and leaves it running. */
static void orphan(void) {
    int ends[2];
    char none;
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child == 0) {
        sweep();
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        close(ends[1]);
        alarm(ORPHAN_SECONDS);
        forever();
    }
    if (child > 0 && close(ends[1]) == 0 && read(ends[0], &none, 1) == 0)
        printf("%d\n", child);
}

int main(int argc, char **argv) {
#define SCENARIO(name)                                                                             \
    { #name, name }
    static const struct scenario {
        const char *name;
        void (*play)(void);
    } scenarios[] = {SCENARIO(sweep),        SCENARIO(vectors), SCENARIO(small_pages),
                     SCENARIO(huge_pages),   SCENARIO(phases),  SCENARIO(false_sharing),
                     SCENARIO(true_sharing), SCENARIO(family),  SCENARIO(probe_avx512),
                     SCENARIO(avx512),       SCENARIO(trap),    SCENARIO(forever),
                     SCENARIO(orphan)};
    self = argv[0];
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].play();
            return 0;
        }
    }
    return 2;
}
