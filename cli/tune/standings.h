/* Decides from rounds of timings which entrants of a race to drop, and which one wins. It only
 * picks: the winner's own timings are biased by the picking, and prove nothing. */
#pragma once
#include "core/base/list.h"

#include <stdbool.h>

enum { ENTRANTS_MAX = 8, ROUNDS_MAX = 12 };

/* Entrants are numbered in the order in which to prefer those that tie. */
struct standings {
    size_t count, rounds;
    bool out[ENTRANTS_MAX];
    double seconds[ENTRANTS_MAX][ROUNDS_MAX];
};

/* The most rounds to run, for a program that takes this long. */
size_t standings_rounds_for(size_t count, double seconds);
size_t standings_left(const struct standings *standings);
/* Call it after each round. It never drops the last one. */
void standings_drop_losers(struct standings *standings);
/* NONE if all are out. */
int standings_winner(const struct standings *standings);
