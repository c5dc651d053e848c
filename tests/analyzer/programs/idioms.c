/* Ways in which C programs reach their data. Where a large cache or overlapping misses could hide
 * an access, it is atomic, so that it takes time on any processor. */
#include "phases.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct conn {
    long bytes;
    unsigned open : 1, dirty : 1;
    char peer[200];
} Conn;

typedef struct {
    long pad[8];
    union {
        long whole;
        float real;
    } as;
} Value;

struct header {
    long kind, count;
};

struct wide {
    struct header header;
    long extra[6];
    atomic_long far;
};

struct registry {
    pthread_mutex_t lock;
    atomic_long hits;
    atomic_long buckets[COUNT];
    float *weights;
};

struct slab {
    long used;
    char rest[120];
};

struct job {
    atomic_long done[COUNT];
};

atomic_long ticks;
static _Thread_local atomic_long mine[COUNT];
static _Alignas(64) char pool[COUNT * sizeof(struct slab)];
long sum;

APART void mark_dirty(Conn *conns) {
    for (unsigned i = 0; i < COUNT; i++)
        conns[scattered(i)].dirty = 1;
}

APART void copy_peers(Conn *conns, const char *from, size_t length) {
    for (unsigned i = 0; i < COUNT; i++)
        memcpy(conns[scattered(i)].peer, from, length);
}

APART void scale_reals(Value *values) {
    for (unsigned i = 0; i < COUNT; i++)
        values[scattered(i)].as.real *= 0.5F;
}

APART void count_past_header(struct header *const *objects) {
    for (unsigned i = 0; i < COUNT; i++) {
        struct wide *object = (struct wide *)objects[i];
        object->far++;
    }
}

APART void lock_often(struct registry *registry) {
    for (unsigned i = 0; i < COUNT; i++) {
        pthread_mutex_lock(&registry->lock);
        registry->hits++;
        pthread_mutex_unlock(&registry->lock);
    }
}

APART void fill(float *out) {
    for (unsigned i = 0; i < COUNT; i++)
        out[scattered(i) * 16] += 1;
}

APART void count_buckets(struct registry *registry) {
    for (unsigned i = 0; i < COUNT; i++)
        registry->buckets[scattered(i)]++;
}

APART void use_slabs(struct slab *slabs) {
    for (unsigned i = 0; i < COUNT; i++)
        slabs[scattered(i)].used++;
}

APART void tick(void) {
    for (unsigned i = 0; i < COUNT; i++)
        ticks++;
}

APART void count_mine(void) {
    for (unsigned i = 0; i < COUNT; i++)
        sum += mine[scattered(i)]++;
}

static void *work(void *argument) {
    struct job *job = argument;
    PHASE(for (unsigned i = 0; i < COUNT; i++) job->done[scattered(i)]++)
    return NULL;
}

int main(int argc, char **argv) {
    Conn *conns = calloc(COUNT, sizeof *conns);
    Value *values = calloc(COUNT, sizeof *values);
    struct wide *wides = calloc(COUNT, sizeof *wides);
    struct header **objects = calloc(COUNT, sizeof(struct header *));
    struct registry *registry = calloc(1, sizeof *registry);
    for (unsigned i = 0; i < COUNT; i++)
        objects[i] = &wides[scattered(i)].header;
    registry->weights = calloc(COUNT, 16 * sizeof(float));
    pthread_mutex_init(&registry->lock, NULL);

    /* First, because glibc's locks cost next to nothing until there has been a second thread. */
    struct job job = {{0}};
    pthread_t thread;
    pthread_create(&thread, NULL, work, &job);
    pthread_join(thread, NULL);

    PHASE(mark_dirty(conns))
    PHASE(copy_peers(conns, pool, 100 + argc))
    PHASE(scale_reals(values))
    PHASE(count_past_header(objects))
    PHASE(lock_often(registry))
    PHASE(fill(registry->weights))
    PHASE(count_buckets(registry))
    PHASE(use_slabs((struct slab *)(void *)pool))
    PHASE(tick())
    PHASE(count_mine())
    return !argv;
}
