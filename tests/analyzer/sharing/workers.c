/* Two workers whose slots share a line unless PADDED is defined. tests/bench/bench_sharing.py
 * chooses the rest, by defining WORKERS, LAYOUT, ACCESS, SCHEDULE, BYSTANDER and WORK. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS, ANONYMOUS_MEMORY, NAMED_MEMORY, SYSTEM_V, MAPPED_FILE };
enum { MEMBERS, ELEMENTS, SCALARS };
enum { ATOMIC, INCREMENT, STORE, STORE_THEN_LOCK, LOCK, READER, STORE_AND_READER };
enum { FIXED, SWAPPING, REGIONS, FRESH_THREADS };
/* What else the workers do, which must raise no alarm. */
enum { NOTHING, READ_TABLE, HAND_OVER_BLOCKS, RARE_TOTAL };

#ifndef WORKERS
#define WORKERS 0
#define LAYOUT 0
#define ACCESS 0
#define SCHEDULE 0
#define BYSTANDER 0
#define WORK 0
#define ROUND 20000
#endif

#ifdef PADDED
#define APART _Alignas(128)
enum { SPACING = 16 };
#else
#define APART
enum { SPACING = 1 };
#endif

struct Slot {
    APART long count;
    int lock;
};

struct Block {
    _Alignas(128) long first;
    long second, third;
};

struct Shared {
    _Alignas(128) long sent;
    int sent_lock;
    APART long received;
    int received_lock;
    _Alignas(128) struct Slot slots[2];
    _Alignas(128) long cells[2 * SPACING];
    int cell_locks[2 * 2 * SPACING];
    _Alignas(128) long table[64];
    _Alignas(128) _Atomic long total;
    _Alignas(128) struct Block *_Atomic block;
    _Alignas(128) pthread_barrier_t turn;
    _Atomic long last_round;
};

struct worker {
    _Alignas(128) pthread_mutex_t lock;
    struct Shared *shared;
    long number, steps;
    unsigned long state;
};

static double seconds, started;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void step(struct worker *worker, int side,
                                                       volatile long *value, int *lock) {
    unsigned long state = worker->state;
    for (long i = 0; i < ROUND; i++) {
        if (side && (ACCESS == READER || ACCESS == STORE_AND_READER)) {
            state += *value;
        } else if (ACCESS == ATOMIC || ACCESS == READER) {
            __atomic_fetch_add(value, 1, __ATOMIC_RELAXED);
        } else if (ACCESS == INCREMENT) {
            ++*value;
        } else if (ACCESS == LOCK) {
            while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
                continue;
            ++*value;
            __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
        } else {
            *value = i;
        }
        for (int k = 0; k < WORK; k++)
            state = state * 6364136223846793005UL + (state >> 29);
        if (ACCESS == STORE_THEN_LOCK) {
            pthread_mutex_lock(&worker->lock);
            pthread_mutex_unlock(&worker->lock);
        }
        if (BYSTANDER == READ_TABLE)
            state += worker->shared->table[state % 64];
    }
    worker->state = state;
}

static __attribute__((noinline)) void run_task(struct worker *worker, struct Shared *shared,
                                               int side) {
    if (LAYOUT == ELEMENTS)
        step(worker, side, &shared->slots[side].count, &shared->slots[side].lock);
    else if (LAYOUT == SCALARS)
        step(worker, side, &shared->cells[side * SPACING], &shared->cell_locks[side * 2 * SPACING]);
    else if (side)
        step(worker, side, &shared->received, &shared->received_lock);
    else
        step(worker, side, &shared->sent, &shared->sent_lock);
    worker->steps += ROUND;
}

/* Each frees the other's block, so one address serves both in turn. */
static void hand_over_block(struct worker *worker) {
    volatile struct Block *block = aligned_alloc(128, sizeof *block);
    for (int i = 0; block && i < ROUND / 4; i++)
        *(worker->number ? &block->first : &block->third) = i;
    free(atomic_exchange(&worker->shared->block, (struct Block *)block));
}

static void *work(void *argument) {
    struct worker *worker = argument;
    struct Shared *shared = worker->shared;
    double end = SCHEDULE == FRESH_THREADS ? now() + 0.02 : started + seconds;
    for (long round = 1;; round++) {
        run_task(worker, shared, (int)(worker->number + (SCHEDULE == SWAPPING ? round : 0)) & 1);
        if (BYSTANDER == HAND_OVER_BLOCKS && WORKERS == THREADS)
            hand_over_block(worker);
        if (BYSTANDER == RARE_TOTAL)
            shared->total += round;
        if (SCHEDULE != SWAPPING && SCHEDULE != REGIONS) {
            if (now() > end)
                return NULL;
            continue;
        }
        if (!worker->number && now() > end)
            shared->last_round = round;
        pthread_barrier_wait(&shared->turn);
        if (shared->last_round == round)
            return NULL;
    }
}

/* Each call maps it at another address. */
static struct Shared *map_shared(int handle) {
    void *memory = WORKERS == SYSTEM_V
                       ? shmat(handle, NULL, 0)
                       : mmap(NULL, sizeof(struct Shared), PROT_READ | PROT_WRITE,
                              WORKERS == THREADS            ? MAP_PRIVATE | MAP_ANONYMOUS
                              : WORKERS == ANONYMOUS_MEMORY ? MAP_SHARED | MAP_ANONYMOUS
                                                            : MAP_SHARED,
                              handle, 0);
    if (memory == MAP_FAILED)
        exit(1);
    return memory;
}

static int open_shared(void) {
    char name[64];
    snprintf(name, sizeof name, WORKERS == NAMED_MEMORY ? "/workers-%d" : "workers-%d", getpid());
    if (WORKERS == SYSTEM_V)
        return shmget(IPC_PRIVATE, sizeof(struct Shared), 0600);
    if (WORKERS < NAMED_MEMORY)
        return -1;
    int fd = WORKERS == NAMED_MEMORY ? shm_open(name, O_RDWR | O_CREAT, 0600)
                                     : open(name, O_RDWR | O_CREAT, 0600);
    if ((WORKERS == NAMED_MEMORY ? shm_unlink(name) : unlink(name)) != 0 ||
        ftruncate(fd, sizeof(struct Shared)) != 0)
        exit(1);
    return fd;
}

static void run_processes(struct worker *workers, int handle) {
    pid_t child = fork();
    if (!child && WORKERS != ANONYMOUS_MEMORY)
        workers[1].shared = map_shared(handle);
    work(&workers[!child]);
    if (!child)
        exit(printf("%ld\n", workers[1].steps) < 0);
    waitpid(child, NULL, 0);
}

/* Runs for so many seconds, and prints the steps of each worker. */
int main(int argc, char **argv) {
    seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    int handle = open_shared();
    struct Shared *shared = map_shared(handle);
    if (WORKERS == SYSTEM_V)
        shmctl(handle, IPC_RMID, NULL);
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->turn, &attributes, 2);
    struct worker workers[2] = {{PTHREAD_MUTEX_INITIALIZER, shared, 0, 0, 1},
                                {PTHREAD_MUTEX_INITIALIZER, shared, 1, 0, 2}};
    started = now();
    if (WORKERS != THREADS)
        run_processes(workers, handle);
    while (WORKERS == THREADS && now() < started + seconds) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, work, &workers[i]);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
    printf("%ld\n%ld\n", workers[0].steps, workers[1].steps);
    return 0;
}
