#include "kernels/timing/threads.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <time.h>

struct worker {
    void (*work)(void *context, unsigned thread);
    void *context;
    unsigned number;
    int cpu; /* or -1 */
    int *not_ready;
    double start, end;
    GThread *thread;
};

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

/* One allowed CPU from each of the first `most` cores. */
static GArray *cpus_on_distinct_cores(unsigned most) {
    GArray *cpus = g_array_new(false, false, sizeof(int));
    g_autoptr(GHashTable) cores = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return cpus;
    for (int cpu = 0; cpu < CPU_SETSIZE && cpus->len < most; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        g_autofree char *path =
            g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
        char *siblings = NULL;
        if (!g_file_get_contents(path, &siblings, NULL, NULL) || g_hash_table_add(cores, siblings))
            g_array_append_val(cpus, cpu);
    }
    return cpus;
}

unsigned threads_core_count(void) {
    g_autoptr(GArray) cpus = cpus_on_distinct_cores(G_MAXUINT);
    return cpus->len;
}

static void *run_worker(void *argument) {
    struct worker *worker = argument;
    if (worker->cpu >= 0) {
        cpu_set_t only;
        CPU_ZERO(&only);
        CPU_SET(worker->cpu, &only);
        sched_setaffinity(0, sizeof only, &only);
    }
    /* Waking from a sleep would take one thread much longer than another. */
    g_atomic_int_add(worker->not_ready, -1);
    while (g_atomic_int_get(worker->not_ready))
        sched_yield();
    worker->start = clock_seconds();
    worker->work(worker->context, worker->number);
    worker->end = clock_seconds();
    return NULL;
}

double threads_time(unsigned count, void (*work)(void *context, unsigned thread), void *context) {
    if (count == 1) {
        double start = clock_seconds();
        work(context, 0);
        return clock_seconds() - start;
    }
    g_autoptr(GArray) cpus = cpus_on_distinct_cores(count);
    g_autofree struct worker *workers = g_new(struct worker, count);
    int not_ready = count;
    for (unsigned i = 0; i < count; i++) {
        workers[i] = (struct worker){.work = work, .context = context, .number = i};
        workers[i].cpu = i < cpus->len ? g_array_index(cpus, int, i) : -1;
        workers[i].not_ready = &not_ready;
        g_autofree char *name = g_strdup_printf("worker-%u", i);
        workers[i].thread = g_thread_new(name, run_worker, &workers[i]);
    }
    double start = INFINITY, end = 0;
    for (unsigned i = 0; i < count; i++) {
        g_thread_join(workers[i].thread);
        start = fmin(start, workers[i].start);
        end = fmax(end, workers[i].end);
    }
    return end - start;
}
