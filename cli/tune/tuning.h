/* The state of a tuning session, which its parts share. */
#pragma once
#include "cli/tune/summary.h"
#include "cli/tune/versions.h"

struct tuning {
    struct subject subject;
    bool unattended;
    bool quit; /* by the user */
    struct countdown countdown;
    struct summary *summary;

    struct baseline *baseline; /* of the source as it is */
    GHashTable *tried;         /* the diffs that were tried against that baseline, as GBytes */
    /* From before the first change that was kept; until then NULL. */
    struct baseline *original;
    struct snapshot *original_binaries;

    GHashTable *offered;  /* the identities of advice */
    GHashTable *searched; /* folders, for what an interrupted run left */
    GArray *units;        /* what the build compiles, for the rewriter; or NULL */
    bool has_traced_build;
};

/* Starts the countdown for a comparison with a baseline. */
static inline struct versions tuning_versions(struct tuning *tuning,
                                              const struct baseline *baseline) {
    countdown_start(&tuning->countdown, baseline->outcome.seconds);
    return (struct versions){&tuning->subject, baseline, NULL, &tuning->countdown};
}
