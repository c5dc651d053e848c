/* Tells how far the trying of one change has come, and the time left: on a terminal in a meter
 * line, and in a log in a plain line for each stage. */
#pragma once
#include <glib.h>

struct workload {
    size_t builds, runs;
};

struct countdown {
    double build_seconds, run_seconds; /* as last measured; a build includes its check */
    size_t more_advice;                /* that waits for its turn */
    struct workload later;             /* in the stages after this one */
    const char *stage;
    gint64 start, last_line;
};

void countdown_start(struct countdown *countdown, double run_seconds);
/* Call it before each step, with what is left of the stage. `stage` is a constant. */
void countdown_show(struct countdown *countdown, const char *stage, struct workload left);
double seconds_since(gint64 start);
