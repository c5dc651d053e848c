#include "cli/tune/attempt.h"

#include "cli/tune/dialogue.h"
#include "cli/tune/search.h"

enum decision { DECISION_MEASURE, DECISION_EDIT, DECISION_UNDO, DECISION_KEEP };

/* `patch` is NULL once the user has edited the source. */
static bool measure(struct attempt *attempt, const struct patch *patch, GError **error) {
    struct workshop *workshop = attempt->workshop;
    const struct versions *versions = &workshop->versions;
    versions->countdown->later = (struct workload){.runs = 2 * versions_pairs(versions)};
    countdown_show(versions->countdown, "building the change", (struct workload){.builds = 1});
    if (!workshop_build(workshop, patch, VERSION_NEW, error))
        return false;
    bool compared =
        versions_compare(versions, (struct version){VERSION_NEW, NULL}, &attempt->verdict, error);
    return snapshot_install(workshop->binaries, VERSION_NEW, compared ? error : NULL) && compared;
}

static enum decision decide(const struct attempt *attempt, bool measured) {
    const struct versions *versions = &attempt->workshop->versions;
    const char *doubt = baseline_lack_of_evidence(versions->subject, versions->baseline);
    if (measured && doubt)
        dialogue_tell("Nothing shows that it still does the same: %s.", doubt);
    bool good = measured && !doubt && attempt->verdict.change == SPEED_FASTER;
    if (attempt->unattended)
        return good ? DECISION_KEEP : DECISION_UNDO;
    char answer = measured ? dialogue_ask("(k)eep, (u)ndo or (e)dit?", good ? "kue" : "uke")
                           : dialogue_ask("(u)ndo or (e)dit?", attempt->entry ? "ue" : "eu");
    if (!answer && good && !interrupts_received())
        return DECISION_KEEP;
    return answer == 'k' ? DECISION_KEEP : answer == 'e' ? DECISION_EDIT : DECISION_UNDO;
}

static enum decision judge(struct attempt *attempt, bool editing) {
    const struct versions *versions = &attempt->workshop->versions;
    g_autoptr(GError) cause = NULL;
    bool edited = !editing || trial_edit(attempt->workshop->trial, attempt->place, &cause);
    if (editing)
        countdown_start(versions->countdown, versions->baseline->outcome.seconds);
    bool measured = edited && measure(attempt, editing ? NULL : attempt->entry->patch, &cause);
    if (interrupts_received())
        return DECISION_UNDO;
    g_autofree char *verdict = measured ? speed_verdict_describe(&attempt->verdict) : NULL;
    dialogue_tell("Result: %s", measured ? verdict : cause->message);
    if (measured)
        baseline_tell_what_is_compared(versions->subject, versions->baseline);
    return edited || attempt->entry ? decide(attempt, measured) : DECISION_UNDO;
}

/* If all fail, the user may still mend the one that was shown. */
static bool choose_rival(struct attempt *attempt, enum decision *next, GError **error) {
    const struct entry *winner;
    if (!search_rivals(attempt->workshop, attempt->starters, &winner, error))
        return false;
    if (!winner) {
        dialogue_tell("Result: none of the rivals can be used");
        *next = decide(attempt, false);
    } else if (winner != attempt->entry) {
        attempt->entry = winner;
        dialogue_gap();
        dialogue_show_patch(winner->patch, winner->diff);
    }
    return true;
}

/* A winner is applied and built afresh, so that all that the build makes agrees with the source. */
static bool apply(struct attempt *attempt, enum decision *next, GError **error) {
    if (!workshop_undo(attempt->workshop, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (trial_can_apply(attempt->entry->patch, &cause))
        return trial_apply(attempt->workshop->trial, attempt->entry->patch, error);
    dialogue_tell("Result: %s", cause->message);
    *next = DECISION_UNDO;
    return true;
}

static bool prepare(struct attempt *attempt, enum decision *next, GError **error) {
    *next = attempt->entry ? DECISION_MEASURE : DECISION_EDIT;
    if (!attempt->entry)
        return true;
    if (attempt->starters->len > 1 && !choose_rival(attempt, next, error))
        return false;
    return *next == DECISION_UNDO || apply(attempt, next, error);
}

static bool undo(struct workshop *workshop, GError **error) {
    if (!workshop_undo(workshop, error))
        return false;
    dialogue_tell("Undone.");
    return !workshop->disturbed || subject_build(workshop->versions.subject, error);
}

bool attempt_run(struct attempt *attempt, GError **error) {
    enum decision next;
    if (!prepare(attempt, &next, error)) {
        g_autoptr(GError) cause = NULL;
        if (!undo(attempt->workshop, &cause) &&
            !g_error_matches(cause, DODPROF_ERROR, ERROR_CANCELLED))
            dialogue_tell("%s", cause->message);
        return false;
    }
    while (next == DECISION_MEASURE || next == DECISION_EDIT)
        next = judge(attempt, next == DECISION_EDIT);
    if (next == DECISION_UNDO)
        return undo(attempt->workshop, error) && interrupts_check(error);
    attempt->kept = trial_keep(attempt->workshop->trial, error);
    if (attempt->kept)
        dialogue_tell("Kept.");
    return attempt->kept;
}
