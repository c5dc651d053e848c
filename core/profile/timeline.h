/* When the cost fell: by slices of the run, and by the program's own frames. */
#pragma once
#include "core/base/list.h"

#include <stdbool.h>
#include <stdint.h>

/* The shares within a slice are parts of that slice's memory cost. */
struct slice_field {
    int32_t field;
    double share;
};

struct slice_thread {
    uint32_t tid;
    const char *name;
    double share;
};

struct slice {
    double from, to;                 /* seconds since the run began */
    double share;                    /* of the whole run's memory cost */
    uint32_t phase;                  /* from 0; the slices of a phase use much the same fields */
    LIST(struct slice_field) fields; /* the costliest, as are the threads */
    LIST(struct slice_thread) threads;
};

/* In the unit of the totals' weight. */
struct frame_field {
    int32_t field;
    double cost, usual;
};

struct program_frame {
    int64_t number; /* from 1, among its thread's */
    uint32_t tid;
    double from, seconds;
    double running;                  /* seconds on a CPU, over all threads; NAN from hardware */
    LIST(struct frame_field) fields; /* that cost more than in a usual frame, by how much */
};

/* A frame is slow from this many times the median. */
#define SLOW_FRAME 1.5

struct program_frames {
    int64_t count; /* 0 if none was marked */
    double median, p99;
    int64_t slow_count;
    LIST(struct frame_field) slow_fields; /* in the mean slow frame */
    LIST(struct program_frame) slowest;
    LIST(struct program_frame) outline; /* in order: the longest of each few, with no fields */
};
