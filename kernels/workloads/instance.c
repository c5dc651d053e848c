#include "kernels/workloads/instance.h"

#include "kernels/timing/threads.h"

#include <math.h>

/* A batch of passes is sized from the ones before it, so it may be only so much longer. */
enum { MAX_GROWTH = 50 };

struct instance *instance_new(const struct kernel *kernel, const struct kernel_layout *layout,
                              enum simd simd, size_t count, GError **error) {
    struct instance instance = {
        .kernel = kernel,
        .layout = layout,
        .simd = layout->vectorised ? simd : SIMD_SCALAR,
        .count = count,
        .arena = arena_new(2 * count * kernel->element_size, error),
    };
    if (!instance.arena)
        return NULL;
    instance.data = layout->create(instance.arena, count);
    return g_memdup2(&instance, sizeof instance);
}

void instance_free(struct instance *instance) {
    arena_free(instance->arena);
    g_free(instance);
}

struct batch {
    const struct instance *instance;
    uint64_t passes;
};

static void run_batch(void *context, unsigned thread) {
    const struct batch batch = *(struct batch *)context;
    const struct instance instance = *batch.instance;
    struct kernel_pass pass = {.count = instance.count, .simd = instance.simd, .thread = thread};
    for (uint64_t i = 0; i < batch.passes; i++)
        instance.layout->pass(instance.data, pass);
}

struct lap instance_run(struct instance *instance, uint64_t passes) {
    struct batch batch = {instance, passes};
    return (struct lap){passes, threads_time(instance->kernel->threads, run_batch, &batch)};
}

struct lap instance_run_for(struct instance *instance, double seconds) {
    struct lap total = instance_run(instance, 1);
    while (total.seconds < seconds) {
        double growth = fmin(seconds / total.seconds - 1, MAX_GROWTH);
        struct lap lap = instance_run(instance, ceil(total.passes * growth));
        total.passes += lap.passes;
        total.seconds += lap.seconds;
    }
    return total;
}

double instance_nanoseconds(const struct instance *instance, struct lap lap) {
    double visits = (double)lap.passes * instance->count * (1 + instance->kernel->extra_visits);
    return lap.seconds * 1e9 / visits;
}

uint64_t instance_checksum(const struct instance *instance) {
    return instance->layout->checksum(instance->data, instance->count);
}
