#include "probe/import/event_kind.h"

#include "core/recording/records.h"

#include <string.h>

static enum event_use software_use(uint64_t config) {
    if (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK)
        return EVENT_CLOCK;
    return config == PERF_COUNT_SW_DUMMY ? EVENT_HELPER : EVENT_UNUSABLE;
}

/* perf repeats one decoded access under each of these names that applies to it. */
static bool repeats_decoded(const char *name) {
    static const char *const names[] = {"l1d-miss", "l1d-access", "llc-miss",     "llc-access",
                                        "tlb-miss", "tlb-access", "remote-access"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(name, names[i]))
            return true;
    return false;
}

/* On a hybrid CPU, the upper half of the config names the kind of core, or each has a raw event. */
static bool counts_cycles(const struct perf_event_attr *attr, const char *name) {
    if (attr->type == PERF_TYPE_HARDWARE)
        return (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
    const char *event = strchr(name, '/') ? strchr(name, '/') + 1 : name;
    event += g_str_has_prefix(event, "cpu-") ? strlen("cpu-") : 0;
    return g_str_has_prefix(event, "cycles") && strchr("/:,", event[strlen("cycles")]);
}

struct event_kind event_kind_of(const struct perf_event_attr *attr, const char *name) {
    if (attr->type == PERF_TYPE_SOFTWARE)
        return (struct event_kind){.use = software_use(attr->config)};
    bool has_source = attr->sample_type & PERF_SAMPLE_DATA_SRC;
    if (has_source && attr->type == PERF_TYPE_HARDWARE && g_str_equal(name, "memory"))
        return (struct event_kind){.use = EVENT_MEMORY, .decoded = true};
    if (strstr(name, "mem-loads-aux") || (has_source && repeats_decoded(name)))
        return (struct event_kind){.use = EVENT_HELPER};
    if (counts_cycles(attr, name))
        return (struct event_kind){.use = EVENT_CYCLES};
    if (!has_source || attr->type < PERF_TYPE_RAW || attr->type == PERF_TYPE_BREAKPOINT)
        return (struct event_kind){.use = EVENT_UNUSABLE};
    /* The data source of a store on Intel's small cores says that it is a load. */
    return (struct event_kind){.use = EVENT_MEMORY,
                               .access = strstr(name, "mem-stores") ? ACCESS_WRITE : 0,
                               .is_ibs = strstr(name, "ibs_op") || strstr(name, "mem-ldst")};
}
