#include "cli/options/meter.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { QUIET_MICROSECONDS = 400000, REDRAW_MICROSECONDS = 100000, USUAL_COLUMNS = 80 };

static int columns_drawn;

/* A line that wrapped could not be drawn over. */
void meter_draw(const char *text) {
    if (!isatty(STDERR_FILENO))
        return;
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_autofree char *line = g_strdup_printf("dodprof: %s ", text);
    int room = (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1;
    columns_drawn = MIN(MAX((int)strlen(line), columns_drawn), room);
    fprintf(stderr, "\r%-*.*s", columns_drawn, columns_drawn, line);
}

void meter_erase(void) {
    if (columns_drawn)
        fprintf(stderr, "\r%*s\r", columns_drawn, "");
    columns_drawn = 0;
}

static bool meter_report(void *context, double done) {
    struct meter *meter = context;
    int64_t now = g_get_monotonic_time();
    if (now < meter->next_draw)
        return true;
    meter->next_draw = now + REDRAW_MICROSECONDS;
    meter->drawn = true;
    g_autofree char *text =
        g_strdup_printf("%s: %3.0f%% (Ctrl-C cancels)", meter->label, 100 * done);
    meter_draw(text);
    return true;
}

struct progress meter_start(struct meter *meter, const char *label) {
    int64_t first_draw = g_get_monotonic_time() + QUIET_MICROSECONDS;
    *meter = (struct meter){label, isatty(STDERR_FILENO) ? first_draw : INT64_MAX, false};
    return (struct progress){meter_report, meter};
}

void meter_finish(struct meter *meter) {
    if (meter->drawn)
        meter_erase();
}
