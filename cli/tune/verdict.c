#include "cli/tune/verdict.h"

#include <glib.h>

enum { USUAL_PAIRS_MIN = 16, USUAL_PAIRS_MAX = 40, SECONDS_TO_SPEND = 20 };

/* A rebuild alone moves code and data enough to change the time by about this much. */
static const double CLEAR_RATIO = 1.02;

/* There is one early look, with a far higher bar, since each look is a chance of a false alarm. */
enum { EARLY_PAIRS = 8 };
static const double PLAIN_RATIO = 1.15;
/* A gain of this size is worth the further pairs that a noisy machine needs to show it. */
static const double PROMISING_RATIO = 1.05;

size_t timings_pairs_for(double seconds) {
    double pairs = SECONDS_TO_SPEND / (2 * seconds);
    return (size_t)CLAMP(pairs, USUAL_PAIRS_MIN, USUAL_PAIRS_MAX);
}

static enum speed_change change_beyond(struct interval speedup, double ratio) {
    return speedup.low > ratio        ? SPEED_FASTER
           : speedup.high < 1 / ratio ? SPEED_SLOWER
                                      : SPEED_UNCLEAR;
}

static bool timings_are_plain(const struct timings *timings) {
    return timings->pairs == EARLY_PAIRS &&
           change_beyond(statistics_ratio(timings->old, timings->new, timings->pairs), PLAIN_RATIO);
}

size_t timings_pairs_wanted(const struct timings *timings, size_t planned) {
    if (timings_are_plain(timings))
        return timings->pairs;
    if (timings->pairs != planned)
        return planned;
    struct speed_verdict so_far = timings_judge(timings);
    return so_far.change == SPEED_UNCLEAR && so_far.speedup.value >= PROMISING_RATIO
               ? MAX(planned, USUAL_PAIRS_MAX)
               : planned;
}

struct speed_verdict timings_judge(const struct timings *timings) {
    struct interval speedup = statistics_ratio(timings->old, timings->new, timings->pairs);
    return (struct speed_verdict){
        .change = timings->pairs < INTERVAL_MIN_VALUES ? SPEED_UNCLEAR
                                                       : change_beyond(speedup, CLEAR_RATIO),
        .speedup = speedup,
        .old_seconds = statistics_median(timings->old, timings->pairs),
        .new_seconds = statistics_median(timings->new, timings->pairs),
        .pairs = timings->pairs,
    };
}

char *speed_verdict_describe(const struct speed_verdict *verdict) {
    static const char *const words[] = {"no clear difference", "faster", "slower"};
    return g_strdup_printf("%s: %.2fx (95%% interval %.2fx to %.2fx), %.3g s to %.3g s, %zu pairs",
                           words[verdict->change], verdict->speedup.value, verdict->speedup.low,
                           verdict->speedup.high, verdict->old_seconds, verdict->new_seconds,
                           verdict->pairs);
}
