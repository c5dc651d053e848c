#include "cli/options/meter.h"

#include <stdio.h>
#include <unistd.h>

enum { QUIET_MICROSECONDS = 400000, REDRAW_MICROSECONDS = 100000, LINE_COLUMNS = 72 };

static bool meter_report(void *context, double done) {
    struct meter *meter = context;
    int64_t now = g_get_monotonic_time();
    if (now < meter->next_draw)
        return true;
    meter->next_draw = now + REDRAW_MICROSECONDS;
    meter->drawn = true;
    fprintf(stderr, "\rdodprof: %s: %3.0f%% (Ctrl-C cancels) ", meter->label, 100 * done);
    return true;
}

struct progress meter_start(struct meter *meter, const char *label) {
    int64_t first_draw = g_get_monotonic_time() + QUIET_MICROSECONDS;
    *meter = (struct meter){label, isatty(STDERR_FILENO) ? first_draw : INT64_MAX, false};
    return (struct progress){meter_report, meter};
}

void meter_finish(struct meter *meter) {
    if (meter->drawn)
        fprintf(stderr, "\r%*s\r", LINE_COLUMNS, "");
}
