#include "probe/sources/hardware/hardware.h"

#include "probe/sources/hardware/trial.h"

static struct memory_events *working_events(uint32_t frequency, GError **error) {
    const char *devices = g_getenv(PMU_FOLDER_VARIABLE);
    SCOPED(memory_events)
    found =
        memory_events_find(devices ? devices : "/sys/bus/event_source/devices", frequency, error);
    return found && memory_events_try(found, error) ? g_steal_pointer(&found) : NULL;
}

bool hardware_available(GError **error) {
    SCOPED(memory_events) found = working_events(1, error);
    return found;
}

bool hardware_record(struct session *session, enum transport transport, GError **error) {
    uint32_t frequency = sampler_frequency(session->options);
    SCOPED(memory_events) found = working_events(frequency, error);
    if (!found)
        return false;
    struct sampling_plan plan = {.source = SOURCE_HARDWARE,
                                 .transport = transport,
                                 .abilities = found->abilities,
                                 .frequency = frequency,
                                 .events = &g_array_index(found->events, struct sampled_event, 0),
                                 .event_count = found->events->len};
    return sampler_record(session, &plan, error);
}
