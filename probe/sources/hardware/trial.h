/* Tries memory events on dodprof itself for a few milliseconds. An event that opens may still give
 * nothing: some hypervisors advertise PEBS and deliver none, and IBS has no data sources before
 * Linux 6.1. Finding that out first spares the user a run with an empty profile. */
#pragma once
#include "probe/sources/hardware/events.h"

/* Sets `whole_cpu` on events that cannot follow a task. Fails with ERROR_UNAVAILABLE. */
bool memory_events_try(struct memory_events *found, GError **error);
