#include "cli/tune/workshop.h"

#include "cli/tune/dialogue.h"
#include "rewrite/plan/layout_check.h"

struct workshop *workshop_new(struct versions versions, const char *root, GError **error) {
    SCOPED(trial) trial = trial_new(root, error);
    struct snapshot *binaries = trial ? snapshot_take(versions.baseline->binaries, error) : NULL;
    if (!binaries)
        return NULL;
    versions.binaries = binaries;
    struct workshop *workshop = g_new(struct workshop, 1);
    *workshop = (struct workshop){versions, g_steal_pointer(&trial), binaries, false};
    return workshop;
}

void workshop_free(struct workshop *workshop) {
    g_clear_pointer(&workshop->binaries, snapshot_free);
    trial_free(workshop->trial);
    g_free(workshop);
}

/* The binaries go back first, so that the source is newer than all that the change has built. */
bool workshop_undo(struct workshop *workshop, GError **error) {
    if (!trial_changes(workshop->trial)->len)
        return true;
    g_autoptr(GError) cause = NULL;
    if (!snapshot_install(workshop->binaries, VERSION_OLD, &cause))
        dialogue_tell("The old program will be rebuilt, as its copy cannot be written: %s",
                      cause->message);
    return trial_undo(workshop->trial, error);
}

bool workshop_build(struct workshop *workshop, const struct patch *patch, unsigned version,
                    GError **error) {
    const struct subject *subject = workshop->versions.subject;
    gint64 start = g_get_monotonic_time();
    workshop->disturbed = true;
    bool built = subject_build(subject, error) && subject_check(subject, error);
    bool changed = snapshot_keep(workshop->binaries, version);
    if (!built)
        return false;
    workshop->versions.countdown->build_seconds = seconds_since(start);
    if (!changed)
        return fail(error, "no clear difference: the build left the program as it was; check that "
                           "--build rebuilds it");
    return !patch || layout_check(patch, workshop->versions.baseline->binaries, error);
}
