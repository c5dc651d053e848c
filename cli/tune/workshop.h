/* The project while changes are tried in it: one at a time in its source, and the binaries that
 * each one gave. */
#pragma once
#include "cli/tune/trial.h"
#include "cli/tune/versions.h"

struct workshop {
    struct versions versions;
    struct trial *trial;
    struct snapshot *binaries;
    bool disturbed; /* the build's products may not be those of the unchanged source */
};

/* `versions` has no binaries yet. */
struct workshop *workshop_new(struct versions versions, const char *root, GError **error);
void workshop_free(struct workshop *workshop);
DEFINE_SCOPED(workshop, workshop_free)

/* Takes out whatever change is in the source, and puts the old binaries back. */
bool workshop_undo(struct workshop *workshop, GError **error);
/* Builds the source as it is, checks it, and keeps its binaries as this version. `patch` is what it
 * must agree with, or NULL. */
bool workshop_build(struct workshop *workshop, const struct patch *patch, unsigned version,
                    GError **error);
