#include "kernels/workloads/comparison.h"

#include "kernels/timing/threads.h"
#include "kernels/workloads/instance.h"

#include <math.h>

/* The fewest for which an interval drops an outlier at each end. */
enum { ROUNDS = 9 };

static void release_instance(void *instance) {
    instance_free(instance);
}

static bool add_instance(GPtrArray *instances, const struct trial *trial,
                         const struct kernel_layout *layout, struct comparison *comparison,
                         GError **error) {
    struct instance *instance =
        instance_new(trial->kernel, layout, trial->simd, trial->count, error);
    if (!instance)
        return false;
    g_ptr_array_add(instances, instance);
    instance_run(instance, 1);
    struct layout_timing *timing = &comparison->timings[comparison->count++];
    *timing = (struct layout_timing){
        .layout = layout, .simd = instance->simd, .checksum = instance_checksum(instance)};
    if (timing->checksum != comparison->timings[0].checksum)
        return fail(error, "the %s and %s layouts of %s give different results; please report it",
                    comparison->timings[0].layout->name, layout->name, trial->kernel->name);
    return true;
}

bool comparison_run(const struct trial *trial, struct comparison *comparison, GError **error) {
    g_autoptr(GPtrArray) instances = g_ptr_array_new_with_free_func(release_instance);
    comparison->count = 0;
    for (size_t i = 0; i < kernel_layout_count(trial->kernel); i++) {
        const struct kernel_layout *layout = &trial->kernel->layouts[i];
        if ((!trial->only || trial->only == layout) &&
            !add_instance(instances, trial, layout, comparison, error))
            return false;
    }

    double times[KERNEL_MAX_LAYOUTS][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < comparison->count; i++) {
            struct instance *instance = instances->pdata[i];
            if (!trial->only)
                instance_run(instance, 1); /* the layout before it has emptied the caches */
            struct lap lap = instance_run_for(instance, trial->seconds / ROUNDS);
            times[i][round] = instance_nanoseconds(instance, lap);
        }
    for (size_t i = 0; i < comparison->count; i++) {
        comparison->timings[i].nanoseconds = statistics_interval(times[i], ROUNDS);
        comparison->timings[i].speedup = statistics_ratio(times[0], times[i], ROUNDS);
    }
    return true;
}

/* The update reads six floats of a particle, and writes three of them back. */
enum { PARTICLE_READ = 6 * sizeof(float), PARTICLE_WRITTEN = 3 * sizeof(float) };

static double copy_rate(char *block, size_t bytes) {
    double start = clock_seconds();
    memcpy(block, block + bytes / 2, bytes / 2);
    return bytes / (clock_seconds() - start);
}

static double scan_rate(const char *block, size_t bytes) {
    double start = clock_seconds();
    const char *end = memchr(block, 0, bytes);
    return (end ? (size_t)(end - block) : bytes) / (clock_seconds() - start);
}

bool bandwidth_measure(size_t bytes, enum simd simd, struct bandwidth *bandwidth, GError **error) {
    const struct kernel *kernel = kernel_find("particles");
    size_t count = kernel_count_for(kernel, bytes / PARTICLE_READ * kernel->element_size);
    SCOPED(instance)
    soa = instance_new(kernel, kernel_layout_find(kernel, "soa"), simd, count, error);
    SCOPED(arena) arena = soa ? arena_new(bytes, error) : NULL;
    if (!arena)
        return false;
    char *block = memset(arena_take(arena, bytes), 1, bytes);

    double update[ROUNDS], copy[ROUNDS], scan[ROUNDS], best[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        update[round] = count * (PARTICLE_READ + PARTICLE_WRITTEN) / instance_run(soa, 1).seconds;
        copy[round] = copy_rate(block, bytes);
        scan[round] = scan_rate(block, bytes);
        best[round] = fmax(copy[round], scan[round]);
    }
    *bandwidth = (struct bandwidth){
        .update = statistics_interval(update, ROUNDS),
        .copy = statistics_interval(copy, ROUNDS),
        .scan = statistics_interval(scan, ROUNDS),
        .slowdown = statistics_ratio(best, update, ROUNDS),
    };
    return true;
}
