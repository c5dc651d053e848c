#include "kernels/workloads/kernels.h"

#include <string.h>

extern const struct kernel kernel_particles, kernel_agents, kernel_lookup, kernel_holes,
    kernel_counters, kernel_interleave, kernel_columns, kernel_pitch, kernel_transpose, kernel_list,
    kernel_gather, kernel_pages, kernel_sum, kernel_count;

const struct kernel *const kernels[] = {
    &kernel_particles,  &kernel_agents,  &kernel_lookup, &kernel_holes,     &kernel_counters,
    &kernel_interleave, &kernel_columns, &kernel_pitch,  &kernel_transpose, &kernel_list,
    &kernel_gather,     &kernel_pages,   &kernel_sum,    &kernel_count,     NULL,
};

const struct kernel *kernel_find(const char *name) {
    for (const struct kernel *const *kernel = kernels; *kernel; kernel++)
        if (strcmp((*kernel)->name, name) == 0)
            return *kernel;
    return NULL;
}

size_t kernel_layout_count(const struct kernel *kernel) {
    size_t count = 0;
    while (count < KERNEL_MAX_LAYOUTS && kernel->layouts[count].name)
        count++;
    return count;
}

const struct kernel_layout *kernel_layout_find(const struct kernel *kernel, const char *name) {
    if (strcmp(name, "slow") == 0)
        return &kernel->layouts[0];
    if (strcmp(name, "fast") == 0)
        name = kernel->fast;
    for (size_t i = 0; i < kernel_layout_count(kernel); i++)
        if (strcmp(kernel->layouts[i].name, name) == 0)
            return &kernel->layouts[i];
    return NULL;
}

size_t kernel_count_for(const struct kernel *kernel, uint64_t bytes) {
    if (kernel->fixed_size)
        return kernel->default_bytes / kernel->element_size;
    size_t count = bytes / kernel->element_size;
    if (kernel->round_count)
        return kernel->round_count(count);
    return MAX(count / SIMD_MAX_LANES, 1) * SIMD_MAX_LANES;
}
