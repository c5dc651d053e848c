/* Locks that are released by a tail call, in a function that has no frame by then. */
#include "phases.h"

#include <pthread.h>
#include <stdlib.h>

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

struct store {
    long never_read[2];
};

struct bucket {
    pthread_mutex_t guard;
    char rest[88];
};

struct table {
    struct store base;
    char gap[112];
    struct bucket buckets[8];
};

struct journal {
    long never_read[8];
    pthread_mutex_t left, right;
};

struct account {
    long never_read[8];
    pthread_mutex_t lock;
};

void close_account(struct account *account);

#ifdef LIBRARY
void close_account(struct account *account) {
    pthread_mutex_unlock(&account->lock);
}
#else
static void leave_bucket(struct store *store, unsigned key) {
    struct bucket *bucket = &((struct table *)store)->buckets[key % 8];
    pthread_mutex_unlock(&bucket->guard);
}

static void leave_left(struct journal *journal) {
    pthread_mutex_unlock(&journal->left);
}

static void leave_right(struct journal *journal) {
    pthread_mutex_unlock(&journal->right);
}

void (*volatile store_leave)(struct store *, unsigned) = leave_bucket;
void (*volatile journal_leave[])(struct journal *) = {leave_left, leave_right};
pthread_mutex_t *latches;

/* glibc lets any thread unlock a plain mutex, and that is one atomic instruction. */
OPAQUE void use_store(struct store *store) {
    PHASE(for (unsigned i = 0; i < COUNT; i++) store_leave(store, i))
}

OPAQUE void use_journal(struct journal *journal) {
    PHASE(for (unsigned i = 0; i < COUNT; i++) journal_leave[1](journal))
}

OPAQUE void use_account(struct account *account) {
    PHASE(for (unsigned i = 0; i < COUNT; i++) close_account(account))
}

OPAQUE pthread_mutex_t *unlatch(unsigned i) {
    pthread_mutex_t *latch = &latches[scattered(i)];
    return pthread_mutex_unlock(latch) ? NULL : latch;
}

static void *run(void *unused) {
    void *table = calloc(1, sizeof(struct table));
    use_store(table);
    use_journal(calloc(1, sizeof(struct journal)));
    use_account(calloc(1, sizeof(struct account)));
    latches = calloc(COUNT, sizeof *latches);
    PHASE(for (unsigned i = 0; i < COUNT; i++) unlatch(i))
    return unused;
}

int main(void) {
    pthread_t thread; /* with only one, glibc leaves out the atomic instructions */
    return pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL);
}
#endif
