/* Two pinned threads that share memory in the way that the argument names, for half a second. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 20000, CELLS = 256, BINS = 512, TURN_BATCHES = 40 };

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
static struct slot *heap_slots;
static pthread_barrier_t barrier;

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

static void take_turns(int me, int batches) {
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < batches && turn == me; i++)
            members(me);
        pthread_barrier_wait(&barrier);
    }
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
    {"members", members},     {"victim", victim},     {"elements", elements},
    {"counter", counter},     {"locked", locked},     {"interleaved", interleaved},
    {"histogram", histogram}, {"reading", reading},   {"watched", watched},
    {"turns", turns},         {"processes", members}, {"brief_turns", brief_turns},
    {"merged", merged},
};

static void (*batch)(int me);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void pin(int me) {
    cpu_set_t allowed, one;
    sched_getaffinity(getppid(), sizeof allowed, &allowed);
    CPU_ZERO(&one);
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && seen++ == me)
            CPU_SET(cpu, &one);
    }
    sched_setaffinity(0, sizeof one, &one);
}

static void *work(void *second) {
    int me = second != NULL;
    pin(me);
    double end = now() + 0.5;
    for (int round = 0; batch == turns || batch == brief_turns ? round < 30 : now() < end; round++)
        batch(me);
    return NULL;
}

int main(int count, char **words) {
    for (size_t i = 0; count == 2 && i < sizeof WAYS / sizeof *WAYS; i++) {
        if (!strcmp(words[1], WAYS[i].name))
            batch = WAYS[i].batch;
    }
    if (!batch)
        return 2;
    if (!strcmp(words[1], "processes")) {
        work(fork() ? NULL : words);
        wait(NULL);
        return 0;
    }
    pthread_t other;
    heap_slots = aligned_alloc(128, 128);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, work, words);
    work(NULL);
    return pthread_join(other, NULL);
}
