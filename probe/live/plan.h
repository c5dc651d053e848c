/* The perf events that a source wants sampled. */
#pragma once
#include "core/recording/records.h"

#include <linux/perf_event.h>

/* One deep sample comes to so many others. */
enum { DEEP_ONE_IN = 8 };

struct sampled_event {
    /* The type, configs, period or frequency, precise_ip, exclude bits and wakeup_events, and the
     * sample fields of its own: ADDR, DATA_SRC, a weight, PERIOD, REGS_INTR. The sampler adds the
     * rest. While opening fails, precise_ip steps down to 1. */
    struct perf_event_attr attr;
    const char *cpus; /* a list as sysfs writes them, "0-7,16"; NULL for all */
    bool leads_next;  /* it only leads the next event's group, and its samples are ignored */
    bool whole_cpu;   /* it cannot follow a task, so it is opened on each CPU and filtered */
    bool counts_faults, is_deep;
    uint8_t access; /* what its samples are whatever their data source says, or 0 */
};

struct sampling_plan {
    enum source source;
    enum transport transport; /* TRANSPORT_BPF or TRANSPORT_PERF */
    uint32_t abilities;       /* RUN_WATCHES is added by the sampler */
    uint32_t frequency;
    const struct sampled_event *events;
    size_t event_count;
};
