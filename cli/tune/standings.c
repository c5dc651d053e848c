#include "cli/tune/standings.h"

#include "core/base/statistics.h"

enum { SECONDS_TO_SPEND = 20, FIRST_LOOK = 3 };

/* A rebuild alone changes the time by about this much. */
static const double TIE_RATIO = 1.02;
/* While there are too few rounds for an interval, a loser must lose each of them by this much. */
static const double PLAIN_RATIO = 1.25;
/* The part of the rounds that an entrant must win to displace one that is preferred. */
static const double ROUNDS_TO_DISPLACE = 0.75;

size_t standings_rounds_for(size_t count, double seconds) {
    double rounds = SECONDS_TO_SPEND / ((double)count * seconds);
    return (size_t)CLAMP(rounds, INTERVAL_MIN_VALUES, ROUNDS_MAX);
}

size_t standings_left(const struct standings *standings) {
    size_t left = 0;
    for (size_t i = 0; i < standings->count; i++)
        left += !standings->out[i];
    return left;
}

/* Round by round, so that a drift in the machine's speed cancels. */
static bool loses_to(const struct standings *standings, size_t entrant, size_t other) {
    struct interval slowdown =
        statistics_ratio(standings->seconds[entrant], standings->seconds[other], standings->rounds);
    if (standings->rounds < INTERVAL_MIN_VALUES)
        return slowdown.low > PLAIN_RATIO;
    return slowdown.low > (other < entrant ? 1 / TIE_RATIO : TIE_RATIO);
}

void standings_drop_losers(struct standings *standings) {
    if (standings->rounds < FIRST_LOOK)
        return;
    for (size_t entrant = standings->count; entrant-- > 0;)
        for (size_t other = 0; other < standings->count && !standings->out[entrant]; other++)
            standings->out[entrant] =
                other != entrant && !standings->out[other] && loses_to(standings, entrant, other);
}

static bool displaces(const struct standings *standings, size_t entrant, size_t leader) {
    size_t won = 0;
    for (size_t round = 0; round < standings->rounds; round++)
        won += standings->seconds[leader][round] > TIE_RATIO * standings->seconds[entrant][round];
    return won && (double)won >= ROUNDS_TO_DISPLACE * (double)standings->rounds;
}

int standings_winner(const struct standings *standings) {
    int leader = NONE;
    for (size_t entrant = 0; entrant < standings->count; entrant++)
        if (!standings->out[entrant] && (leader == NONE || displaces(standings, entrant, leader)))
            leader = (int)entrant;
    return leader;
}
