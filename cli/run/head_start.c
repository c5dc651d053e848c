#include "cli/run/head_start.h"

/* Bounds the memory. What is left out is read when the analysis needs it. */
enum { WAITING_MAX = 1 << 17 };

struct head_start {
    GThreadPool *worker; /* NULL if no thread could start */
    GStringChunk *strings;
};

struct job {
    struct module module;
    struct mapping mapping;
    uint64_t address;
};

static void prepare(void *data, void *analyzer) {
    g_autofree struct job *job = data;
    analyzer_prepare(analyzer, &job->module, &job->mapping, job->address);
}

struct head_start *head_start_new(struct analyzer *analyzer) {
    struct head_start *head_start = g_new(struct head_start, 1);
    *head_start = (struct head_start){
        g_thread_pool_new_full(prepare, analyzer, g_free, 1, true, NULL), g_string_chunk_new(4096)};
    return head_start;
}

void head_start_free(struct head_start *head_start) {
    if (head_start->worker)
        g_thread_pool_free(head_start->worker, true, true);
    g_string_chunk_free(head_start->strings);
    g_free(head_start);
}

void head_start_add(struct head_start *head_start, const struct module *module,
                    const struct mapping *mapping, uint64_t address) {
    if (!head_start->worker || g_thread_pool_unprocessed(head_start->worker) >= WAITING_MAX)
        return;
    struct job job = {*module, *mapping, address};
    job.module.path = g_string_chunk_insert_const(head_start->strings, module->path);
    job.module.build_id = g_string_chunk_insert_const(head_start->strings, module->build_id);
    g_thread_pool_push(head_start->worker, g_memdup2(&job, sizeof job), NULL);
}
