/* A performance monitoring unit as sysfs describes it: a folder with its type, its named events,
 * and the bits of an event's configuration that each term of theirs stands for. */
#pragma once
#include "core/base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>

/* The text of one of its files, such as "cpus", without the newline; NULL if there is none. */
char *pmu_text(const char *folder, const char *file);
/* The number in one of its files, such as "caps/max_precise"; 0 if there is none. */
uint64_t pmu_number(const char *folder, const char *file);
bool pmu_has(const char *folder, const char *file);

/* These fail with ERROR_UNAVAILABLE. */
bool pmu_set_term(const char *folder, const char *term, uint64_t value,
                  struct perf_event_attr *attr, GError **error);
/* Sets the type, and the terms of a named event unless `event` is NULL. */
bool pmu_select(const char *folder, const char *event, struct perf_event_attr *attr,
                GError **error);
