/* Tells which of the events that perf can record say something about memory. */
#pragma once
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* Of those that can be used, a later kind in a file wins over an earlier one. */
enum event_use {
    EVENT_UNUSABLE,
    /* It only leads a group, carries side-band records or repeats another's samples. */
    EVENT_HELPER,
    EVENT_CYCLES,
    EVENT_CLOCK,
    EVENT_MEMORY,
};

struct event_kind {
    enum event_use use;
    uint8_t access; /* as for memory_sample_fill */
    bool is_ibs;
    bool decoded; /* perf made its samples from an Arm SPE trace */
};

/* `name` is perf's name for the event, or "". */
struct event_kind event_kind_of(const struct perf_event_attr *attr, const char *name);
