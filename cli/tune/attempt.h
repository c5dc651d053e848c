/* Takes a change through its build, its check and its timing, and keeps it or undoes it. Of several
 * rivals, that is the one that wins their race. */
#pragma once
#include "cli/tune/lineup.h"
#include "cli/tune/workshop.h"

struct attempt {
    struct workshop *workshop;
    bool unattended;
    const GPtrArray *starters; /* struct entry */
    /* The one that the user was shown, and afterwards the one that was tried in full. NULL to have
     * the user edit at `place`. */
    const struct entry *entry;
    const struct change_place *place;

    bool kept;
    struct speed_verdict verdict; /* of a change that is kept */
};

/* A change that fails is undone, and is no error. An error ends the session; the source is then as
 * it was, or the message says that it is not. */
bool attempt_run(struct attempt *attempt, GError **error);
