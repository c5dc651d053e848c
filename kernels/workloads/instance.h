/* One layout of one kernel, with its data built and ready to be run. */
#pragma once
#include "kernels/workloads/kernels.h"

struct instance {
    const struct kernel *kernel;
    const struct kernel_layout *layout;
    enum simd simd;
    size_t count;
    struct arena *arena;
    void *data;
};

struct instance *instance_new(const struct kernel *kernel, const struct kernel_layout *layout,
                              enum simd simd, size_t count, GError **error);
void instance_free(struct instance *instance);
DEFINE_SCOPED(instance, instance_free)

struct lap {
    uint64_t passes;
    double seconds;
};

struct lap instance_run(struct instance *instance, uint64_t passes);
/* Whole passes, for at least that long. */
struct lap instance_run_for(struct instance *instance, double seconds);
/* For each visit to an element. */
double instance_nanoseconds(const struct instance *instance, struct lap lap);
uint64_t instance_checksum(const struct instance *instance);
