/* Finds the CPU's memory sampling events, by what sysfs offers and never by the CPU's name. */
#pragma once
#include "core/base/scoped.h"
#include "probe/sources/sampler.h"

struct memory_events {
    GArray *events;     /* struct sampled_event */
    uint32_t abilities; /* enum run_ability */
    GStringChunk *strings;
};

/* `devices` is a folder like /sys/bus/event_source/devices. Fails with ERROR_UNAVAILABLE. */
struct memory_events *memory_events_find(const char *devices, uint32_t frequency, GError **error);
void memory_events_free(struct memory_events *found);
DEFINE_SCOPED(memory_events, memory_events_free)
