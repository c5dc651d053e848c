#include "cli/tune/countdown.h"

#include "cli/options/command.h"
#include "cli/options/meter.h"

#include <math.h>
#include <unistd.h>

enum { SECONDS_BETWEEN_LINES = 60, SECONDS_PER_MINUTE = 60, SECONDS_SHOWN_MAX = 99 };

double seconds_since(gint64 start) {
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

void countdown_start(struct countdown *countdown, double run_seconds) {
    countdown->run_seconds = run_seconds;
    countdown->later = (struct workload){0};
    countdown->stage = NULL;
    countdown->start = g_get_monotonic_time();
}

static char *describe_time_left(double seconds) {
    return seconds > SECONDS_SHOWN_MAX
               ? g_strdup_printf("about %.0f min left", seconds / SECONDS_PER_MINUTE)
               : g_strdup_printf("about %.0f s left", fmax(seconds, 1));
}

void countdown_show(struct countdown *countdown, const char *stage, struct workload left) {
    double seconds = (double)(left.builds + countdown->later.builds) * countdown->build_seconds +
                     (double)(left.runs + countdown->later.runs) * countdown->run_seconds;
    double spent = seconds_since(countdown->start);
    g_autofree char *time_left = describe_time_left(seconds);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %.0f%%, %s", stage, 100 * spent / fmax(spent + seconds, 1e-6),
                    time_left);
    if (countdown->more_advice)
        g_string_append_printf(text, ", then %zu more to try", countdown->more_advice);

    if (isatty(STDERR_FILENO)) {
        meter_draw(text->str);
    } else if (g_strcmp0(stage, countdown->stage) != 0 ||
               seconds_since(countdown->last_line) >= SECONDS_BETWEEN_LINES) {
        command_say("%s", text->str);
        countdown->last_line = g_get_monotonic_time();
    }
    countdown->stage = stage;
}
