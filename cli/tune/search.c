#include "cli/tune/search.h"

#include "cli/tune/dialogue.h"
#include "cli/tune/race.h"

G_STATIC_ASSERT((int)RIVALS_MAX <= ENTRANTS_MAX && VERSION_RIVAL + RIVALS_MAX <= VERSIONS_MAX);

/* Each stays in the source until the next takes its place, and the last through the race. So if
 * tune is killed with a rival's binaries installed, the next run finds a journal and rebuilds. */
static bool build_rival(struct workshop *workshop, const struct entry *entry,
                        struct entrant *entrant, GError **error) {
    if (!workshop_undo(workshop, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (trial_can_apply(entry->patch, &cause)) {
        if (!trial_apply(workshop->trial, entry->patch, error))
            return false;
        entrant->withdrawn =
            !workshop_build(workshop, entry->patch, entrant->version.binaries, &cause);
    }
    if (!interrupts_check(error))
        return false;
    if (cause)
        dialogue_tell("  %s: %s", entrant->title, cause->message);
    return true;
}

bool search_rivals(struct workshop *workshop, const GPtrArray *starters,
                   const struct entry **winner, GError **error) {
    const struct versions *versions = &workshop->versions;
    struct workload confirmation = {1, 2 * versions_pairs(versions)};
    struct entrant entrants[RIVALS_MAX];
    dialogue_tell("Trying %u rivals:", starters->len);
    versions->countdown->later = confirmation;
    versions->countdown->later.runs += race_runs(versions, starters->len);
    for (guint i = 0; i < starters->len; i++) {
        const struct entry *entry = starters->pdata[i];
        entrants[i] = (struct entrant){entry->rival->title, {VERSION_RIVAL + i, NULL}, true};
        countdown_show(versions->countdown, "building the rivals",
                       (struct workload){.builds = starters->len - i});
        if (!build_rival(workshop, entry, &entrants[i], error))
            return false;
    }

    versions->countdown->later = confirmation;
    /* With no change in the source, the user has edited it meanwhile. */
    bool journalled = trial_changes(workshop->trial)->len;
    int chosen = journalled ? race_run(versions, entrants, starters->len) : NONE;
    for (guint i = 0; i < starters->len; i++)
        snapshot_forget(workshop->binaries, VERSION_RIVAL + i);
    *winner = chosen == NONE ? NULL : starters->pdata[chosen];
    return interrupts_check(error);
}
