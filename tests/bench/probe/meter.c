/* A target that measures the time taken from it: meter alone|pair|contended|clean|crowd|churn.
 *
 * Its workers read the clock between a few additions and a look-up in a table, and add up the gaps.
 * A run's speed varies too much to show a cost of 1%, above all under false sharing, but the gaps
 * do not. For each line of input it prints the seconds of gaps, and of CPU time, that its workers
 * have had so far. `alone` and `pair` run one or two briefly, and print the share of its time that
 * went in gaps, and the median gap.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 2, GAP_NS = 2000, ADDITIONS = 4, CROWD = 1000, CHORE_NS = 400000 };
enum { LENGTHS = 1000, LENGTH_STEP_NS = 50 };
enum { ALONE_NS = 300000000, TABLE_BITS = 21 };

static atomic_bool busy; /* the crowd and the churn work from an input of + until one of - */
static _Alignas(128) atomic_long counters[WORKERS][16];
static long table[1 << TABLE_BITS];
static struct worker {
    _Alignas(128) atomic_long gaps_ns;
    atomic_long *counter;
    long until_ns;
    int rank;
    long gaps_of_length[LENGTHS];
} workers[WORKERS];

static long now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void pin(int rank) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus) && rank-- != 0)
            CPU_CLR(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void *work(void *data) {
    struct worker *worker = data;
    pin(worker->rank);
    unsigned long state = 1;
    for (long last = now_ns(CLOCK_MONOTONIC); !worker->until_ns || last < worker->until_ns;) {
        for (int i = 0; i < ADDITIONS; i++)
            ++*worker->counter;
        state = state * 6364136223846793005U + ((volatile long *)table)[state >> (64 - TABLE_BITS)];
        long now = now_ns(CLOCK_MONOTONIC);
        if (now - last > GAP_NS) {
            worker->gaps_ns += now - last;
            worker->gaps_of_length[MIN((now - last) / LENGTH_STEP_NS, LENGTHS - 1)]++;
        }
        last = now;
    }
    return NULL;
}

static void *do_chore(void *unused) {
    for (long end = now_ns(CLOCK_THREAD_CPUTIME_ID) + CHORE_NS;
         now_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 2000; i++)
            counters[0][0]++;
    return unused;
}

static void *do_chores(void *unused) {
    usleep(random() % 1000000);
    while (true) {
        for (int i = 0; i < 2 && busy; i++)
            do_chore(NULL);
        sleep(1);
    }
    return unused;
}

static void start(void *(*function)(void *), void *data) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, data) == 0)
        pthread_detach(thread);
}

static void *start_a_thread_each_ms(void *unused) {
    for (long due = now_ns(CLOCK_MONOTONIC);; due += 1000000) {
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){due / 1000000000, due % 1000000000}, NULL);
        if (busy)
            start(do_chore, NULL);
    }
    return unused;
}

static long median_gap_ns(const struct worker *worker) {
    long count = 0, length = 0;
    for (int i = 0; i < LENGTHS; i++)
        count += worker->gaps_of_length[i];
    for (long shorter = 0; 2 * shorter < count; length++)
        shorter += worker->gaps_of_length[length];
    return length * LENGTH_STEP_NS;
}

static void print_totals(void) {
    printf("%f %f\n", (double)(workers[0].gaps_ns + workers[1].gaps_ns) / 1e9,
           (double)now_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e9);
    fflush(stdout);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    bool contended = strcmp(mode, "contended") == 0;
    for (int i = 0; i < WORKERS; i++) {
        workers[i].counter = contended ? &counters[0][i] : &counters[i][0];
        workers[i].rank = i;
    }
    memset(table, 1, sizeof table);
    bool is_pair = strcmp(mode, "pair") == 0;
    if (is_pair || strcmp(mode, "alone") == 0) {
        workers[0].until_ns = workers[1].until_ns = now_ns(CLOCK_MONOTONIC) + ALONE_NS;
        if (is_pair)
            start(work, &workers[1]);
        work(&workers[0]);
        printf("%f %ld\n",
               (double)(workers[0].gaps_ns + workers[1].gaps_ns) / ALONE_NS / (1 + is_pair),
               median_gap_ns(&workers[0]));
        return 0;
    }
    for (int i = 0; i < WORKERS && (contended || strcmp(mode, "clean") == 0); i++)
        start(work, &workers[i]);
    for (int i = 0; i < CROWD && strcmp(mode, "crowd") == 0; i++)
        start(do_chores, NULL);
    if (strcmp(mode, "churn") == 0)
        start(start_a_thread_each_ms, NULL);
    for (int typed; (typed = getchar()) != EOF;) {
        if (typed == '\n')
            print_totals();
        else
            busy = typed == '+';
    }
    return 0;
}
