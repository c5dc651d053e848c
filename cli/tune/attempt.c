#include "cli/tune/attempt.h"

#include "cli/tune/child.h"
#include "cli/tune/dialogue.h"
#include "cli/tune/trial.h"

enum decision { DECISION_UNDO, DECISION_KEEP, DECISION_EDIT };

static bool measure(struct attempt *attempt, struct binaries *binaries, GError **error) {
    if (!subject_build(attempt->subject, error))
        return false;
    if (!binaries_find_changes(binaries))
        return fail(error, "no clear difference: the build left the program as it was; check that "
                           "--build rebuilds it");
    bool compared =
        subject_compare(attempt->subject, attempt->baseline, binaries, &attempt->verdict, error);
    return binaries_install(binaries, VERSION_NEW, compared ? error : NULL) && compared;
}

static enum decision decide(const struct attempt *attempt, bool measured) {
    bool faster = measured && attempt->verdict.change == SPEED_FASTER;
    if (attempt->unattended)
        return faster ? DECISION_KEEP : DECISION_UNDO;
    char answer = measured ? dialogue_ask("(k)eep, (u)ndo or (e)dit?", faster ? "kue" : "uke")
                           : dialogue_ask("(u)ndo or (e)dit?", attempt->patch ? "ue" : "eu");
    if (!answer && faster && !interrupts_received())
        return DECISION_KEEP;
    return answer == 'k' ? DECISION_KEEP : answer == 'e' ? DECISION_EDIT : DECISION_UNDO;
}

/* `*edits` is NULL until the editor is first opened. */
static bool edit(const struct attempt *attempt, struct trial **edits, GError **error) {
    if (!*edits && !(*edits = trial_of_editing(attempt->place, error)))
        return false;
    return dialogue_edit(attempt->place, error) &&
           (attempt->patch || trial_has_changes(*edits) || fail(error, "the source is unchanged"));
}

static bool is_kept(struct attempt *attempt, struct binaries *binaries, struct trial **edits) {
    enum decision decision = DECISION_EDIT;
    for (bool editing = !attempt->patch; decision == DECISION_EDIT; editing = true) {
        g_autoptr(GError) cause = NULL;
        bool edited = !editing || edit(attempt, edits, &cause);
        bool measured = edited && measure(attempt, binaries, &cause);
        if (interrupts_received())
            return false;
        g_autofree char *verdict = measured ? speed_verdict_describe(&attempt->verdict) : NULL;
        dialogue_tell("Result: %s", measured ? verdict : cause->message);
        decision = edited || attempt->patch ? decide(attempt, measured) : DECISION_UNDO;
    }
    return decision == DECISION_KEEP;
}

static bool undo_trial(const struct trial *trial, GError **error) {
    g_autofree char *saved_as = NULL;
    bool undone = !trial || trial_undo(trial, &saved_as, error);
    if (saved_as)
        dialogue_tell("Your edits are saved as %s", saved_as);
    if (!undone)
        g_prefix_error(error, "the source still has the change: ");
    return undone;
}

/* The binaries go back first, so that the source is newer than all that was built from the change.
 */
static bool undo(const struct attempt *attempt, struct binaries *binaries,
                 const struct trial *patched, const struct trial *edits, GError **error) {
    binaries_find_changes(binaries);
    g_autoptr(GError) cause = NULL;
    if (!binaries_install(binaries, VERSION_OLD, &cause))
        dialogue_tell("The old program could not be put back: %s", cause->message);
    if (!undo_trial(edits, error) || !undo_trial(patched, error))
        return false;
    dialogue_tell("Undone.");
    return subject_build(attempt->subject, error);
}

bool attempt_run(struct attempt *attempt, GError **error) {
    SCOPED(binaries) binaries = binaries_keep(attempt->baseline->binaries, error);
    if (!binaries)
        return false;
    SCOPED(trial) patched = attempt->patch ? trial_of_patch(attempt->patch, error) : NULL;
    if (attempt->patch && !patched)
        return false;
    SCOPED(trial) edits = NULL;
    attempt->kept = is_kept(attempt, binaries, &edits);
    if (attempt->kept)
        dialogue_tell("Kept.");
    return attempt->kept || undo(attempt, binaries, patched, edits, error);
}
