#include "probe/sources/hardware/events.h"

#include "probe/perf/parse.h"
#include "probe/sources/hardware/pmu.h"

enum {
    /* Loads faster than this are not sampled, so that L1 and L2 hits do not use up the rate. */
    SLOW_LOAD_CYCLES = 30,
    /* The least level that names the instruction. Level 3 needs a counter that loads cannot use on
     * some CPUs, though they advertise it. */
    PRECISE_INSTRUCTION = 2,
};

/* A frequency, unlike a fixed period, also rules out large PEBS, whose batches bypass eBPF. The
 * plain weight is the load's latency on every kernel. */
static struct sampled_event memory_event(uint32_t frequency) {
    return (struct sampled_event){.attr = {.freq = true,
                                           .sample_freq = frequency,
                                           .sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |
                                                          PERF_SAMPLE_WEIGHT |
                                                          PERF_SAMPLE_DATA_SRC}};
}

static bool offers_pebs(const char *pmu) {
    return pmu_has(pmu, "events/mem-loads") && pmu_number(pmu, "caps/max_precise");
}

static bool add_event(struct memory_events *found, const char *pmu, const char *name,
                      struct sampled_event event, GError **error) {
    if (!pmu_select(pmu, name, &event.attr, error))
        return false;
    if (event.access == ACCESS_READ &&
        !pmu_set_term(pmu, "ldlat", SLOW_LOAD_CYCLES, &event.attr, error))
        return false;
    /* Each kind of core in a hybrid CPU has a PMU of its own. */
    g_autofree char *cpus = pmu_text(pmu, "cpus");
    event.cpus = cpus ? g_string_chunk_insert(found->strings, cpus) : NULL;
    g_array_append_val(found->events, event);
    return true;
}

static bool add_pebs(struct memory_events *found, const char *pmu, uint32_t frequency,
                     GError **error) {
    struct sampled_event leader = {.attr.exclude_kernel = true, .leads_next = true};
    struct sampled_event loads = memory_event(frequency);
    loads.attr.exclude_kernel = true;
    loads.attr.precise_ip = MIN(pmu_number(pmu, "caps/max_precise"), PRECISE_INSTRUCTION);
    /* Only this makes the registers that we unwind from the access's own, not the interrupt's. */
    loads.attr.sample_type |= PERF_SAMPLE_REGS_INTR;
    loads.attr.sample_regs_intr = host_architecture->perf.needed;
    loads.access = ACCESS_READ;
    struct sampled_event stores = loads;
    stores.access = ACCESS_WRITE;

    found->abilities |= RUN_SEES_LEVELS | RUN_SEES_TLB | RUN_SEES_HITM;
    return (!pmu_has(pmu, "events/mem-loads-aux") ||
            add_event(found, pmu, "mem-loads-aux", leader, error)) &&
           add_event(found, pmu, "mem-loads", loads, error) &&
           (!pmu_has(pmu, "events/mem-stores") ||
            add_event(found, pmu, "mem-stores", stores, error));
}

/* The filters `l3missonly` and `ldlat` stay off: they hide HITM within a core complex, and stores.
 */
static bool add_ibs(struct memory_events *found, const char *pmu, uint32_t frequency,
                    GError **error) {
    struct sampled_event ops = memory_event(frequency);
    /* Counting ops, not cycles, gives every load the same chance. */
    if (pmu_has(pmu, "format/cnt_ctl") && !pmu_set_term(pmu, "cnt_ctl", 1, &ops.attr, error))
        return false;
    /* Without this filter, any exclude bit is refused. */
    ops.attr.exclude_kernel = pmu_has(pmu, "format/swfilt");
    if (ops.attr.exclude_kernel && !pmu_set_term(pmu, "swfilt", 1, &ops.attr, error))
        return false;

    found->abilities |= RUN_SEES_LEVELS | RUN_SEES_TLB | RUN_HITM_IS_LOOSE;
    if (!ops.attr.exclude_kernel)
        found->abilities |= RUN_SEES_KERNEL;
    /* Zen 3 never reports HITM, and sysfs does not tell it from its elders. */
    if (pmu_number(pmu, "caps/zen4_ibs_extensions"))
        found->abilities |= RUN_SEES_HITM;
    return add_event(found, pmu, NULL, ops, error);
}

static bool add_pmu(struct memory_events *found, const char *pmu, uint32_t frequency,
                    GError **error) {
    g_autofree char *cpus = pmu_text(pmu, "cpus");
    if (cpus && !*cpus) /* all the cores of this kind are offline */
        return true;
    if (g_str_has_suffix(pmu, "/ibs_op"))
        return add_ibs(found, pmu, frequency, error);
    return !offers_pebs(pmu) || add_pebs(found, pmu, frequency, error);
}

struct memory_events *memory_events_find(const char *devices, uint32_t frequency, GError **error) {
    SCOPED(memory_events) found = g_new0(struct memory_events, 1);
    found->events = g_array_new(false, false, sizeof(struct sampled_event));
    found->strings = g_string_chunk_new(0);
    g_autoptr(GDir) folder = g_dir_open(devices, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *pmu = g_build_filename(devices, name, NULL);
        if (!add_pmu(found, pmu, frequency, error))
            return NULL;
    }
    if (!found->events->len) {
        g_set_error(error, DODPROF_ERROR, ERROR_UNAVAILABLE,
                    "this machine offers neither PEBS nor IBS; measured misses need bare metal");
        return NULL;
    }
    return g_steal_pointer(&found);
}

void memory_events_free(struct memory_events *found) {
    if (!found)
        return;
    g_array_unref(found->events);
    g_string_chunk_free(found->strings);
    g_free(found);
}
