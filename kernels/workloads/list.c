/* Adds up jobs. In a list whose nodes are scattered, each load must end before the next can start;
 * in an array, the processor fetches ahead. */
#include "kernels/timing/random.h"
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

struct Job {
    uint64_t hours, rate, expenses;
};

static struct Job first_job(size_t i) {
    return (struct Job){1 + i % 8, 20 + i % 60, i % 100};
}

struct JobNode {
    struct JobNode *next;
    uint64_t hours, rate, expenses;
};

struct JobList {
    uint64_t cost;
    struct JobNode *first;
};

static void *list_create(struct arena *arena, size_t count) {
    struct JobList *list = ARENA_ARRAY(arena, struct JobList, 1);
    struct JobNode *nodes = ARENA_ARRAY(arena, struct JobNode, count);
    uint32_t *places = ARENA_ARRAY(arena, uint32_t, count);
    random_order(&(uint64_t){1}, places, count);
    for (size_t i = count; i-- > 0;) {
        struct Job job = first_job(i);
        nodes[places[i]] = (struct JobNode){list->first, job.hours, job.rate, job.expenses};
        list->first = &nodes[places[i]];
    }
    return list;
}

static void list_cost(void *data, G_GNUC_UNUSED struct kernel_pass pass) {
    struct JobList *list = data;
    uint64_t cost = 0;
    for (const struct JobNode *node = list->first; node; node = node->next)
        cost += node->hours * node->rate + node->expenses;
    list->cost += cost;
}

struct JobArray {
    uint64_t cost;
    struct Job *jobs;
};

static void *array_create(struct arena *arena, size_t count) {
    struct JobArray *array = ARENA_ARRAY(arena, struct JobArray, 1);
    array->jobs = ARENA_ARRAY(arena, struct Job, count);
    for (size_t i = 0; i < count; i++)
        array->jobs[i] = first_job(i);
    return array;
}

static void array_cost(void *data, struct kernel_pass pass) {
    struct JobArray *array = data;
    uint64_t cost = 0;
    for (const struct Job *job = array->jobs; job < array->jobs + pass.count; job++)
        cost += job->hours * job->rate + job->expenses;
    array->cost += cost;
}

const struct kernel kernel_list = {
    .name = "list",
    .summary = "a linked list whose nodes are scattered",
    .answer = {ADVICE_LINEARIZE, "JobNode", "JobNode.*"},
    .threads = 1,
    .element_size = sizeof(struct JobNode),
    .default_bytes = 32 << 20,
    .fast = "array",
    .layouts = {{"list", list_create, list_cost, .checksum = checksum_of_total},
                {"array", array_create, array_cost, .checksum = checksum_of_total}},
};
