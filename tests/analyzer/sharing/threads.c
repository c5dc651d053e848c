/* Two pinned threads that share memory in the way that the argument names. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 20000, CELLS = 256, BINS = 512, TURN_BATCHES = 40, TURN_ROUNDS = 30 };
static const double SECONDS = 0.5, PATIENCE = 60;

struct gauge {
    atomic_long taken;
    int unit;
    atomic_long given;
    volatile long ceiling;
};

struct slot {
    volatile long calls, bytes;
};

struct ledger {
    pthread_mutex_t lock;
    long credits, debits;
};

static _Alignas(128) struct gauge gauge;
static _Alignas(128) struct slot slots[2];
static _Alignas(128) struct ledger ledger = {.lock = PTHREAD_MUTEX_INITIALIZER};
static _Alignas(128) atomic_int cells[CELLS];
static _Alignas(128) atomic_long bins[BINS];
static _Alignas(128) pthread_rwlock_t readers = PTHREAD_RWLOCK_INITIALIZER;
static _Alignas(128) _Atomic double amount;
static struct slot *heap_slots;
static int pipes[2][2];

static void members(int me) {
    for (int i = 0; i < BATCH; i++)
        atomic_fetch_add(me ? &gauge.given : &gauge.taken, 1);
}

static void victim(int me) {
    for (int i = 0; i < BATCH && me; i++)
        (void)gauge.ceiling;
    for (int i = 0; i < BATCH && !me; i++)
        gauge.taken++;
}

static void elements(int me) {
    for (int i = 0; i < BATCH; i++) {
        slots[me].calls++;
        slots[me].bytes += i;
    }
}

/* One store that reaches either member, as a compiler makes of a branch. */
__attribute__((noinline)) static void count_either(struct slot *slot, unsigned seed) {
    volatile long *calls = &slot->calls, *bytes = &slot->bytes;
    for (int i = 0; i < BATCH; i++) {
        seed = seed * 69069 + 1;
        ++*(seed >> 31 ? calls : bytes);
    }
}

static void merged(int me) {
    count_either(&heap_slots[me], me);
}

static void interleaved(int me) {
    for (int i = 0; i < BATCH; i++)
        cells[(2 * i + me) % CELLS]++;
}

static void counter(__attribute__((unused)) int me) {
    for (int i = 0; i < BATCH; i++)
        gauge.taken++;
}

static void locked(int me) {
    for (int i = 0; i < BATCH; i++) {
        pthread_mutex_lock(&ledger.lock);
        if (me)
            ledger.credits++;
        else
            ledger.debits++;
        pthread_mutex_unlock(&ledger.lock);
    }
}

static void read_locked(__attribute__((unused)) int me) {
    for (int i = 0; i < BATCH; i++) {
        pthread_rwlock_rdlock(&readers);
        pthread_rwlock_unlock(&readers);
    }
}

static void floating(__attribute__((unused)) int me) {
    for (int i = 0; i < BATCH; i++) {
        double old = amount;
        while (!atomic_compare_exchange_weak(&amount, &old, old + 1))
            ;
    }
}

static void histogram(int me) {
    uint64_t random = me + clock();
    for (int i = 0; i < BATCH; i++) {
        random = random * 0x2545f4914f6cdd1dU + 1;
        bins[(random >> 40) % BINS]++;
    }
}

static void reading(int me) {
    for (int i = 0; i < BATCH; i++)
        (void)(me ? gauge.ceiling : atomic_load(&gauge.taken));
}

static void watched(int me) {
    if (!me)
        counter(me);
    else if (gauge.ceiling == 0)
        usleep(1000);
}

/* The turn passes through pipes, as any lock in memory would be truly shared. */
static void take_turns(int me, int batches) {
    char token;
    if (read(pipes[me][0], &token, 1) != 1)
        abort();
    for (int i = 0; i < batches; i++)
        members(me);
    if (write(pipes[!me][1], &token, 1) != 1)
        abort();
}

static void turns(int me) {
    take_turns(me, TURN_BATCHES);
}

/* Each turn is shorter than a sampling period. */
static void brief_turns(int me) {
    for (int i = 0; i < TURN_BATCHES; i++)
        take_turns(me, 1);
}

static const struct {
    const char *name;
    void (*batch)(int me);
} WAYS[] = {
    {"members", members},     {"victim", victim},           {"elements", elements},
    {"counter", counter},     {"locked", locked},           {"interleaved", interleaved},
    {"histogram", histogram}, {"reading", reading},         {"watched", watched},
    {"turns", turns},         {"processes", members},       {"brief_turns", brief_turns},
    {"merged", merged},       {"read_locked", read_locked}, {"floating", floating},
};

static void (*batch)(int me);
static pid_t launcher;

static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void pin(int me) {
    cpu_set_t allowed, one;
    sched_getaffinity(launcher, sizeof allowed, &allowed);
    CPU_ZERO(&one);
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && seen++ == me)
            CPU_SET(cpu, &one);
    }
    sched_setaffinity(0, sizeof one, &one);
}

static void *follow(void *nothing) {
    pin(1);
    while (batch)
        batch(1);
    return nothing;
}

/* Ends once the two have run side by side for long enough, however busy the machine is. */
static int overlap(clockid_t others) {
    double start = now(CLOCK_MONOTONIC), together = 0;
    while (together < SECONDS) {
        double wall = now(CLOCK_MONOTONIC), busy = now(CLOCK_THREAD_CPUTIME_ID) + now(others);
        if (wall > start + PATIENCE)
            return 3;
        for (int i = 0; i < 10; i++)
            batch(0);
        busy = now(CLOCK_THREAD_CPUTIME_ID) + now(others) - busy;
        wall = now(CLOCK_MONOTONIC) - wall;
        together += busy > wall ? busy - wall : 0;
    }
    return 0;
}

static int lead(clockid_t others) {
    pin(0);
    if (batch == turns || batch == brief_turns) {
        for (int round = 0; round < TURN_ROUNDS; round++)
            batch(0);
    } else if (batch == watched) {
        while (now(CLOCK_THREAD_CPUTIME_ID) < SECONDS)
            batch(0);
    } else {
        return overlap(others);
    }
    return 0;
}

int main(int count, char **words) {
    for (size_t i = 0; count == 2 && i < sizeof WAYS / sizeof *WAYS; i++) {
        if (!strcmp(words[1], WAYS[i].name))
            batch = WAYS[i].batch;
    }
    if (!batch)
        return 2;
    clockid_t others;
    launcher = getppid();
    if (!strcmp(words[1], "processes")) {
        pid_t child = fork();
        if (!child)
            follow(NULL);
        clock_getcpuclockid(child, &others);
        int status = lead(others);
        kill(child, SIGKILL);
        wait(NULL);
        return status;
    }
    pthread_t other;
    heap_slots = aligned_alloc(128, 128);
    if (pipe(pipes[0]) || pipe(pipes[1]) || write(pipes[0][1], "", 1) != 1)
        return 2;
    pthread_create(&other, NULL, follow, NULL);
    pthread_getcpuclockid(other, &others);
    return lead(others);
}
