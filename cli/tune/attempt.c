#include "cli/tune/attempt.h"

#include "cli/tune/dialogue.h"
#include "cli/tune/trial.h"
#include "cli/tune/versions.h"
#include "rewrite/plan/project.h"

enum decision { DECISION_UNDO, DECISION_KEEP, DECISION_EDIT };

static bool measure(struct attempt *attempt, struct snapshot *binaries, GError **error) {
    const struct subject *subject = attempt->subject;
    if (!subject_build(subject, error) || !subject_check(subject, error))
        return false;
    if (!snapshot_find_changes(binaries))
        return fail(error, "no clear difference: the build left the program as it was; check that "
                           "--build rebuilds it");
    bool compared =
        versions_compare(subject, attempt->baseline, binaries, &attempt->verdict, error);
    return snapshot_install(binaries, VERSION_NEW, compared ? error : NULL) && compared;
}

static enum decision decide(const struct attempt *attempt, bool measured) {
    const char *doubt = baseline_lack_of_evidence(attempt->subject, attempt->baseline);
    if (measured && doubt)
        dialogue_tell("Nothing shows that it still does the same: %s.", doubt);
    bool good = measured && !doubt && attempt->verdict.change == SPEED_FASTER;
    if (attempt->unattended)
        return good ? DECISION_KEEP : DECISION_UNDO;
    char answer = measured ? dialogue_ask("(k)eep, (u)ndo or (e)dit?", good ? "kue" : "uke")
                           : dialogue_ask("(u)ndo or (e)dit?", attempt->patch ? "ue" : "eu");
    if (!answer && good && !interrupts_received())
        return DECISION_KEEP;
    return answer == 'k' ? DECISION_KEEP : answer == 'e' ? DECISION_EDIT : DECISION_UNDO;
}

static bool is_kept(struct attempt *attempt, struct snapshot *binaries, struct trial *trial) {
    enum decision decision = DECISION_EDIT;
    for (bool editing = !attempt->patch; decision == DECISION_EDIT; editing = true) {
        g_autoptr(GError) cause = NULL;
        bool edited = !editing || trial_edit(trial, attempt->place, &cause);
        bool measured = edited && measure(attempt, binaries, &cause);
        if (interrupts_received())
            return false;
        g_autofree char *verdict = measured ? speed_verdict_describe(&attempt->verdict) : NULL;
        dialogue_tell("Result: %s", measured ? verdict : cause->message);
        if (measured)
            baseline_tell_what_is_compared(attempt->subject, attempt->baseline);
        decision = edited || attempt->patch ? decide(attempt, measured) : DECISION_UNDO;
    }
    return decision == DECISION_KEEP;
}

/* The binaries go back first, so that the source is newer than all that the change has built. */
static bool undo(struct snapshot *binaries, const struct trial *trial, GError **error) {
    snapshot_find_changes(binaries);
    g_autoptr(GError) cause = NULL;
    if (!snapshot_install(binaries, VERSION_OLD, &cause))
        dialogue_tell("The old program will be rebuilt, as its copy cannot be written: %s",
                      cause->message);
    if (!trial_undo(trial, error))
        return false;
    dialogue_tell("Undone.");
    return true;
}

bool attempt_run(struct attempt *attempt, GError **error) {
    g_autofree char *root = project_root(attempt->place);
    SCOPED(trial) trial = trial_new(root, error);
    SCOPED(snapshot) binaries = trial ? snapshot_take(attempt->baseline->binaries, error) : NULL;
    if (!binaries)
        return false;
    if (attempt->patch && !trial_apply(trial, attempt->patch, error)) {
        g_autoptr(GError) cause = NULL;
        if (!trial_undo(trial, &cause))
            dialogue_tell("%s", cause->message);
        return false;
    }
    if (!is_kept(attempt, binaries, trial))
        return undo(binaries, trial, error) && subject_build(attempt->subject, error);
    attempt->kept = trial_keep(trial, error);
    if (attempt->kept)
        dialogue_tell("Kept.");
    return attempt->kept;
}
