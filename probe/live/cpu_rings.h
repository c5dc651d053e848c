/* One ring for each CPU, as large as the rate needs and the limit on locked memory allows. */
#pragma once
#include "probe/live/rings.h"

struct cpu_rings {
    struct rings *rings;
    /* An idle event on dodprof itself owns each ring, so that no thread's exit hangs it up. Other
     * events on that CPU send their records to it, and it is ready when a quarter full. */
    GPollFD *owners;
    size_t count;
};

/* `cpus` holds their numbers, as int. Each ring has up to `bytes`. */
struct cpu_rings *cpu_rings_open(const GArray *cpus, size_t bytes, rings_parse parse, void *context,
                                 GError **error);
void cpu_rings_free(struct cpu_rings *set);
DEFINE_SCOPED(cpu_rings, cpu_rings_free)
