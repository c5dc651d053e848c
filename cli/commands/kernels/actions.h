/* What `dodprof kernels` can be asked to do, once its command line has been checked. */
#pragma once
#include "cli/run/present.h"
#include "kernels/workloads/comparison.h"

struct kernels_request {
    const struct kernel *kernel;        /* NULL if none was named */
    const struct kernel_layout *layout; /* NULL if none was named */
    enum simd simd;
    uint64_t bytes; /* 0 if not given */
    double seconds;
    gboolean json;
    char *source, *output;
    struct present_options present;
};

bool kernels_list(const struct kernels_request *request, GError **error);
bool kernels_run(const struct kernels_request *request, GError **error);
bool kernels_bench(const struct kernels_request *request, GError **error);
bool kernels_profile(const struct kernels_request *request, GError **error);

/* The most that the slow layout may take: a part of this machine's memory. */
uint64_t kernels_max_bytes(void);
/* Says on stderr if this machine cannot show what the kernel is about. */
void kernels_warn_if_moot(const struct kernel *kernel);
