/* Runs several versions of the program in turns, to pick the one that is worth timing in full. */
#pragma once
#include "cli/tune/standings.h"
#include "cli/tune/versions.h"

struct entrant {
    const char *title;
    struct version version;
    bool withdrawn; /* it takes no part */
};

/* The most runs that a race takes. */
size_t race_runs(const struct versions *versions, size_t count);
/* The entrants are in the order in which to prefer those that tie. It tells how each one fared, and
 * returns the winner: NONE if none behaves as the old program does, or after an interrupt. */
int race_run(const struct versions *versions, const struct entrant *entrants, size_t count);
