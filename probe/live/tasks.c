#include "probe/live/tasks.h"

#include "probe/target/clock.h"

#include <signal.h>

/* While a program starts, the thread pointer is first the old program's, and then none. So a young
 * thread's is looked up again and again. */
enum { TLS_LOOKUPS_MAX = 64, TLS_LOOKUP_GAP = 5 * NS_IN_MS };

struct live_thread {
    uint64_t tls_base, next_lookup;
    unsigned lookups;
};

struct tasks {
    uint32_t root;
    struct record_sink sink;
    struct code_map *code;
    struct programs *programs;
    GHashTable *processes; /* a pid to its table of a tid to its struct live_thread */
    GHashTable *stacks;    /* a pid to the struct range of its main stack */
};

struct tasks *tasks_new(uint32_t root, struct record_sink sink, struct code_map *code,
                        struct programs *programs) {
    struct tasks *tasks = g_new(struct tasks, 1);
    GDestroyNotify free_threads = (GDestroyNotify)g_hash_table_unref;
    *tasks = (struct tasks){root,
                            sink,
                            code,
                            programs,
                            g_hash_table_new_full(NULL, NULL, NULL, free_threads),
                            g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return tasks;
}

void tasks_free(struct tasks *tasks) {
    g_hash_table_unref(tasks->processes);
    g_hash_table_unref(tasks->stacks);
    g_free(tasks);
}

static GHashTable *threads_of(const struct tasks *tasks, uint32_t pid) {
    return g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
}

static void add_thread(struct tasks *tasks, uint32_t pid, uint32_t tid) {
    GHashTable *threads = threads_of(tasks, pid);
    if (!threads) {
        threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(pid), threads);
    }
    if (!g_hash_table_contains(threads, GUINT_TO_POINTER(tid)))
        g_hash_table_insert(threads, GUINT_TO_POINTER(tid), g_new0(struct live_thread, 1));
}

bool tasks_follow(const struct tasks *tasks, const struct perf_item *item) {
    uint32_t pid = item->type == PERF_RECORD_FORK ? item->parent_pid : item->pid;
    return (pid && pid == tasks->root) || threads_of(tasks, pid);
}

bool tasks_has(const struct tasks *tasks, uint32_t pid) {
    return threads_of(tasks, pid);
}

GArray *tasks_processes(const struct tasks *tasks) {
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    GHashTableIter each;
    g_hash_table_iter_init(&each, tasks->processes);
    for (void *pid; g_hash_table_iter_next(&each, &pid, NULL);)
        g_array_append_vals(pids, &(pid_t){GPOINTER_TO_INT(pid)}, 1);
    return pids;
}

static void forget_thread(void *tid, G_GNUC_UNUSED void *thread, void *programs) {
    programs_forget_thread(programs, GPOINTER_TO_UINT(tid));
}

void tasks_drop(struct tasks *tasks, uint32_t pid) {
    GHashTable *threads = threads_of(tasks, pid);
    if (tasks->programs && threads)
        g_hash_table_foreach(threads, forget_thread, tasks->programs);
    if (tasks->programs)
        programs_forget_process(tasks->programs, pid);
    g_hash_table_remove(tasks->processes, GUINT_TO_POINTER(pid));
    g_hash_table_remove(tasks->stacks, GUINT_TO_POINTER(pid));
    code_map_forget(tasks->code, pid);
}

static void end_thread(struct tasks *tasks, uint32_t pid, uint32_t tid) {
    if (tasks->programs)
        programs_forget_thread(tasks->programs, tid);
    GHashTable *threads = threads_of(tasks, pid);
    if (!threads)
        return;
    g_hash_table_remove(threads, GUINT_TO_POINTER(tid));
    if (!g_hash_table_size(threads) && pid != tasks->root)
        tasks_drop(tasks, pid);
}

/* The kernel tells of the main stack again each time it grows. */
static void follow_stack(struct tasks *tasks, const struct perf_item *item) {
    const struct range *stack = NULL;
    struct range mapped;
    if (item->type == PERF_RECORD_FORK && item->pid != item->parent_pid) {
        stack = g_hash_table_lookup(tasks->stacks, GUINT_TO_POINTER(item->parent_pid));
    } else if (item->type == PERF_RECORD_MMAP && strcmp(item->mmap.path, "[stack]") == 0) {
        mapped = (struct range){item->mmap.start, item->mmap.start + item->mmap.size};
        stack = &mapped;
    }
    if (stack)
        g_hash_table_insert(tasks->stacks, GUINT_TO_POINTER(item->pid),
                            g_memdup2(stack, sizeof *stack));
}

bool tasks_on_stack(struct tasks *tasks, const struct sample *sample,
                    const struct registers *registers) {
    enum { RED_ZONE = 128, LEAST_STACK = 16 << 10, LARGEST_STACK = 1 << 30 };
    const struct range *main = g_hash_table_lookup(tasks->stacks, GUINT_TO_POINTER(sample->pid));
    uint64_t top = registers->values[registers->arch->stack_pointer];
    /* The C library puts a thread's own variables where its stack begins. */
    uint64_t depth = registers->tls_base - top;
    bool is_known = sample->tid != sample->pid && depth < LARGEST_STACK;
    return (main && range_holds(*main, sample->address)) ||
           sample->address - (top - RED_ZONE) < RED_ZONE + (is_known ? depth : LEAST_STACK);
}

void tasks_add(struct tasks *tasks, const struct perf_item *item) {
    follow_stack(tasks, item);
    /* After an exec one thread is left, and it has the process's id and no thread pointer. */
    if (item->type == PERF_RECORD_COMM && item->misc & PERF_RECORD_MISC_COMM_EXEC)
        g_hash_table_remove(tasks->processes, GUINT_TO_POINTER(item->pid));
    if (item->type == PERF_RECORD_FORK || item->type == PERF_RECORD_COMM)
        add_thread(tasks, item->pid, item->tid);
    else if (item->type == PERF_RECORD_EXIT)
        end_thread(tasks, item->pid, item->tid);
}

uint32_t tasks_any_child(const struct tasks *tasks) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, tasks->processes);
    for (void *pid; g_hash_table_iter_next(&each, &pid, NULL);)
        if (GPOINTER_TO_UINT(pid) != tasks->root && kill(GPOINTER_TO_INT(pid), 0) == 0)
            return GPOINTER_TO_UINT(pid);
    return 0;
}

uint64_t tasks_tls_base(struct tasks *tasks, const struct sample *sample) {
    GHashTable *threads = threads_of(tasks, sample->pid);
    struct live_thread *thread =
        threads ? g_hash_table_lookup(threads, GUINT_TO_POINTER(sample->tid)) : NULL;
    if (!thread)
        return 0;
    if (!tasks->programs || thread->lookups == TLS_LOOKUPS_MAX ||
        sample->time < thread->next_lookup)
        return thread->tls_base;
    thread->lookups++;
    thread->next_lookup = sample->time + TLS_LOOKUP_GAP;
    uint64_t base = programs_tls_base(tasks->programs, sample->tid);
    struct thread news = {sample->time, sample->pid, sample->tid, base, ""};
    if (base && base != thread->tls_base)
        tasks->sink.put(tasks->sink.context, &(struct record){RECORD_THREAD, .thread = news});
    return thread->tls_base = base ?: thread->tls_base;
}
