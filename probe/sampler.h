/* The live path of every source that samples through perf events: it opens them on the target,
 * filters them in eBPF, reads the rings, blames and unwinds each sample, and watches suspect lines.
 * A source only says which events it wants. */
#pragma once
#include "probe/source.h"

#include <linux/perf_event.h>

struct sampled_event {
    /* The type, configs, period or frequency, precise_ip, exclude bits and wakeup_events, and the
     * sample fields of its own: ADDR, DATA_SRC, a weight, PERIOD, REGS_INTR. The sampler adds the
     * rest. While opening fails, precise_ip steps down to 1. */
    struct perf_event_attr attr;
    const char *cpus; /* a list as sysfs writes them, "0-7,16"; NULL for all */
    bool leads_next;  /* it only leads the next event's group, and its samples are ignored */
    bool whole_cpu;   /* it cannot follow a task, so it is opened on each CPU and filtered */
    uint8_t access;   /* what its samples are whatever their data source says, or 0 */
};

struct sampling_plan {
    enum source source;
    enum transport transport; /* TRANSPORT_BPF or TRANSPORT_PERF */
    uint32_t abilities;       /* RUN_WATCHES is added by the sampler */
    uint32_t frequency;
    const struct sampled_event *events;
    size_t event_count;
};

/* The rate that the options ask for, or the default for a launch or an attach. */
uint32_t sampler_frequency(const struct probe_options *options);

/* Fails with ERROR_UNAVAILABLE, and the target untouched, if the events cannot be opened. */
bool sampler_record(struct session *session, const struct sampling_plan *plan, GError **error);
