#include "cli/tune/environment.h"

#include "cli/tune/dialogue.h"
#include "cli/tune/race.h"
#include "cli/tune/tunables.h"

static bool agrees(const struct tuning *tuning, const GPtrArray *values) {
    dialogue_gap();
    dialogue_tell("With no edit: the program spends time on page faults or TLB misses, which "
                  "GLIBC_TUNABLES may cut.");
    if (tuning->unattended)
        return true;
    for (guint i = 0; i < values->len; i++)
        dialogue_tell("  %s", (char *)values->pdata[i]);
    return dialogue_ask("(t)ime or (s)kip?", "tsq") == 't';
}

/* NULL if none behaves as it should. */
static const char *choose(const struct versions *versions, const GPtrArray *values) {
    if (values->len == 1)
        return values->pdata[0];
    struct entrant entrants[ENTRANTS_MAX];
    size_t count = MIN(values->len, ENTRANTS_MAX);
    for (size_t i = 0; i < count; i++)
        entrants[i] = (struct entrant){values->pdata[i], {VERSION_OLD, values->pdata[i]}, false};
    dialogue_tell("Trying %zu settings:", count);
    versions->countdown->later = (struct workload){.runs = 2 * versions_pairs(versions)};
    int winner = race_run(versions, entrants, count);
    return winner == NONE ? NULL : values->pdata[winner];
}

static bool confirm(const struct versions *versions, const char *value,
                    struct speed_verdict *verdict, GError **error) {
    if (!value)
        return fail(error, "none of the settings can be used");
    struct subject subject = *versions->subject;
    subject.tunables = value;
    return versions_compare(versions, (struct version){VERSION_OLD, value}, verdict, error) &&
           (verdict->change != SPEED_FASTER || subject_check(&subject, error));
}

static void recommend(struct summary *summary, const char *value,
                      const struct speed_verdict *verdict) {
    summary_hint(summary,
                 "This setting %s, measured at %.2fx (95%% interval %.2fx to %.2fx). It may use "
                 "more memory:",
                 summary->kept ? "gains on top of that" : "gains with no edit",
                 verdict->speedup.value, verdict->speedup.low, verdict->speedup.high);
    bool plain = g_regex_match_simple("^[A-Za-z0-9_.=:,-]*$", value, G_REGEX_RAW, 0);
    g_autofree char *word = plain ? g_strdup(value) : g_shell_quote(value);
    summary_hint(summary, "  GLIBC_TUNABLES=%s", word);
}

bool environment_tune(struct tuning *tuning, GError **error) {
    const struct baseline *baseline = tuning->baseline;
    g_autoptr(GPtrArray) values =
        tunables_to_try(baseline->profile, &baseline->outcome, tunables_host_of_this_machine());
    if (!values->len || !agrees(tuning, values))
        return interrupts_check(error);
    struct versions versions = tuning_versions(tuning, baseline);
    const char *value = choose(&versions, values);
    struct speed_verdict verdict;
    g_autoptr(GError) cause = NULL;
    bool timed = confirm(&versions, value, &verdict, &cause);
    if (!interrupts_check(error))
        return false;
    g_autofree char *result = timed ? speed_verdict_describe(&verdict) : NULL;
    dialogue_tell("Result: %s", timed ? result : cause->message);
    if (timed)
        baseline_tell_what_is_compared(&tuning->subject, baseline);
    if (timed && verdict.change == SPEED_FASTER)
        recommend(tuning->summary, value, &verdict);
    return true;
}
