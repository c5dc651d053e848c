#include "cli/tune/session.h"

#include "cli/options/command.h"
#include "cli/options/meter.h"
#include "cli/tune/dialogue.h"
#include "cli/tune/environment.h"
#include "cli/tune/identity.h"
#include "cli/tune/offer.h"
#include "cli/tune/trial.h"

#include <stdlib.h>

static void describe_baseline(const struct tuning *tuning, const struct baseline *baseline) {
    const struct profile *profile = baseline->profile;
    g_autofree char *status = child_describe_status(baseline->outcome.wait_status);
    dialogue_tell("Baseline: %.3g s, %s", baseline->outcome.seconds, status);
    if (tuning->summary->kept)
        return;
    LIST_EACH(warning, profile->warnings) {
        command_say("%s", *warning);
    }
    if (!profile->advice.count && profile->verdicts.count)
        dialogue_tell(profile->verdicts.items[0].is_unsolved ? "No fix is known for %s: %s"
                                                             : "Leave %s alone: %s",
                      profile->verdicts.items[0].target, profile->verdicts.items[0].why);
}

/* A build folder may lie far from the source, so that only the profile leads there. */
static bool recover_sources(struct tuning *tuning, const struct profile *profile, bool *found,
                            GError **error) {
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    LIST_EACH(type, profile->types) {
        g_hash_table_add(folders, g_path_get_dirname(type->declared.file));
    }
    LIST_EACH(site, profile->sites) {
        g_hash_table_add(folders, g_path_get_dirname(site->source.file));
    }
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(folders, NULL);
    for (char **name = names; *name; name++) {
        g_autofree char *folder = realpath(*name, NULL);
        if (folder && !trial_recover(folder, tuning->searched, found, error))
            return false;
    }
    return true;
}

static bool take_baseline(struct tuning *tuning, GError **error) {
    if (tuning->summary->kept && !tuning->original)
        tuning->original = g_steal_pointer(&tuning->baseline);
    g_clear_pointer(&tuning->baseline, baseline_free);
    g_hash_table_remove_all(tuning->tried);
    meter_draw("profiling");
    tuning->baseline = baseline_take(&tuning->subject, error);
    return tuning->baseline;
}

static size_t count_new_advice(const struct tuning *tuning) {
    const struct profile *profile = tuning->baseline->profile;
    size_t count = 0;
    LIST_EACH(advice, profile->advice) {
        g_autofree char *identity = identity_of_advice(profile, advice);
        count += !g_hash_table_contains(tuning->offered, identity);
    }
    return count;
}

/* Offers the advice of one profile, until the source changes and so a new profile is needed. */
static bool tune_round(struct tuning *tuning, bool *changed, GError **error) {
    *changed = false;
    if (!take_baseline(tuning, error))
        return false;
    const struct profile *profile = tuning->baseline->profile;
    if (!recover_sources(tuning, profile, changed, error))
        return false;
    if (*changed)
        return subject_build(&tuning->subject, error);
    describe_baseline(tuning, tuning->baseline);
    unsigned kept_before = tuning->summary->kept;
    tuning->countdown.more_advice = count_new_advice(tuning);
    LIST_EACH(advice, profile->advice) {
        if (!g_hash_table_add(tuning->offered, identity_of_advice(profile, advice)))
            continue;
        tuning->countdown.more_advice--;
        if (!offer_advice(tuning, advice, error))
            return false;
        *changed = tuning->summary->kept > kept_before;
        if (*changed || tuning->quit)
            break;
    }
    return true;
}

/* Gains do not multiply exactly, and each one's error would add up. */
static bool time_whole(struct tuning *tuning, GError **error) {
    if (tuning->summary->kept < 2)
        return true;
    dialogue_gap();
    dialogue_tell("Timing the original program against the final one.");
    tuning->countdown.more_advice = 0;
    struct versions versions = tuning_versions(tuning, tuning->original);
    versions.binaries = tuning->original_binaries;
    snapshot_keep(tuning->original_binaries, VERSION_NEW);
    g_autoptr(GError) cause = NULL;
    bool timed = versions_compare(&versions, (struct version){VERSION_NEW, NULL},
                                  &tuning->summary->whole, &cause);
    if (!snapshot_install(versions.binaries, VERSION_NEW, error)) {
        g_prefix_error(error, "the final program cannot be put back, so build it again: ");
        return false;
    }
    if (!interrupts_check(error))
        return false;
    g_autofree char *verdict = timed ? speed_verdict_describe(&tuning->summary->whole) : NULL;
    dialogue_tell("Result: %s", timed ? verdict : cause->message);
    return true;
}

/* Each round records again, and would tell the same things. */
static void say_once(void *said, const char *line) {
    if (g_hash_table_add(said, g_strdup(line)))
        command_say("%s", line);
}

static bool prepare(struct tuning *tuning, GError **error) {
    g_autofree char *here = realpath(".", NULL);
    bool restored;
    if (here && !trial_recover(here, tuning->searched, &restored, error))
        return false;
    meter_draw("building");
    gint64 build_start = g_get_monotonic_time();
    if (!subject_build(&tuning->subject, error))
        return false;
    gint64 start = g_get_monotonic_time();
    if (!subject_check(&tuning->subject, error)) {
        g_prefix_error(error, "before any change, ");
        return false;
    }
    /* Tests that are up to date now may have to be compiled after a change. */
    enum { COMPILE_SECONDS = 60 };
    tuning->subject.check_seconds_max = child_time_limit(COMPILE_SECONDS + seconds_since(start));
    tuning->countdown.build_seconds = seconds_since(build_start);
    return true;
}

static bool tune(struct tuning *tuning, GError **error) {
    if (!prepare(tuning, error))
        return false;
    for (bool changed = true; changed;)
        if (!tune_round(tuning, &changed, error))
            return false;
    return time_whole(tuning, error) && (tuning->quit || environment_tune(tuning, error));
}

static void tuning_clear(struct tuning *tuning) {
    summary_free(tuning->summary);
    g_clear_pointer(&tuning->baseline, baseline_free);
    g_clear_pointer(&tuning->original, baseline_free);
    g_clear_pointer(&tuning->original_binaries, snapshot_free);
    g_clear_pointer(&tuning->units, g_array_unref);
    g_hash_table_unref(tuning->tried);
    g_hash_table_unref(tuning->offered);
    g_hash_table_unref(tuning->searched);
}

static GHashTable *string_set_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

bool session_run(const struct subject *subject, bool unattended, GError **error) {
    g_autoptr(GHashTable) said = string_set_new();
    __attribute__((cleanup(tuning_clear))) struct tuning tuning = {
        .subject = *subject,
        .unattended = unattended,
        .summary = summary_new(),
        .tried =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .offered = string_set_new(),
        .searched = string_set_new(),
    };
    tuning.subject.probe.listener = (struct probe_listener){.notice = say_once, .context = said};
    bool tuned = tune(&tuning, error);
    if (tuned || tuning.summary->lines->len)
        summary_print(tuning.summary);
    return tuned;
}
