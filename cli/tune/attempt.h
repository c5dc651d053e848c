/* Takes one change through its build, its check and its timing, and keeps it or undoes it. */
#pragma once
#include "cli/tune/baseline.h"
#include "cli/tune/verdict.h"
#include "rewrite/plan/plan.h"

struct attempt {
    const struct subject *subject;
    const struct baseline *baseline;
    bool unattended;
    const struct patch *patch; /* NULL to have the user edit at `place` */
    const struct change_place *place;

    bool kept;
    struct speed_verdict verdict; /* of a change that is kept */
};

/* A change that fails is undone, and is no error. An error ends the session; the source is then as
 * it was, or the message says that it is not. */
bool attempt_run(struct attempt *attempt, GError **error);
