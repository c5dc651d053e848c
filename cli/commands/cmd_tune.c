/* dodprof tune: offers each piece of advice in turn, and keeps what proves faster. */
#include "cli/options/command.h"
#include "cli/options/record_flags.h"
#include "cli/tune/attempt.h"
#include "cli/tune/dialogue.h"
#include "cli/tune/identity.h"
#include "cli/tune/trial.h"
#include "rewrite/files/sources.h"
#include "rewrite/plan/project.h"

#include <stdio.h>
#include <stdlib.h>

extern const struct command command_tune;

struct tuning {
    struct subject subject;
    bool unattended;
    GHashTable *offered;  /* titles */
    GHashTable *searched; /* folders, for what an interrupted run left */
    GPtrArray *summary;   /* lines */
    unsigned kept;
    double speedup;
    bool quit;
    bool lacks_evidence; /* a patch was skipped, as nothing could show that it is harmless */
};

/* 'a' to apply, 'e' to edit, 's' to skip, or else to quit. */
static char choose(struct tuning *tuning, const struct baseline *baseline,
                   const struct patch *patch, bool can_edit) {
    bool safe = patch && !patch_may_corrupt(patch);
    const char *doubt = baseline_lack_of_evidence(&tuning->subject, baseline);
    if (tuning->unattended && safe && doubt) {
        baseline_tell_what_is_compared(&tuning->subject, baseline);
        dialogue_tell("Skipped: %s.", doubt);
        tuning->lacks_evidence = true;
        return 's';
    }
    if (tuning->unattended && !safe && !can_edit)
        dialogue_tell("Skipped.");
    else if (tuning->unattended && !safe)
        dialogue_tell("Skipped: %s; run without --yes to try it.",
                      patch ? "its warning needs a person" : "it needs editing by hand");
    if (tuning->unattended)
        return safe ? 'a' : 's';
    if (patch)
        return dialogue_ask("(a)pply, (e)dit, (s)kip or (q)uit?", safe ? "aesq" : "saeq");
    return can_edit ? dialogue_ask("(e)dit, (s)kip or (q)uit?", "esq")
                    : dialogue_ask("(s)kip or (q)uit?", "sq");
}

static void note_kept(struct tuning *tuning, const char *title, const struct attempt *attempt) {
    tuning->kept++;
    tuning->speedup *= attempt->verdict.speedup.value;
    g_ptr_array_add(tuning->summary,
                    g_strdup_printf("  kept     %s, %.2fx", title, attempt->verdict.speedup.value));
    if (attempt->patch) {
        ARRAY_EACH(struct hazard, hazard, attempt->patch->hazards) {
            g_ptr_array_add(tuning->summary, g_strdup_printf("           check: %s", hazard->text));
        }
    }
}

/* A project that was copied with its build products still names the original's source. */
static bool check_not_a_copy(const struct change_place *place, GError **error) {
    g_autofree char *here = realpath(".", NULL);
    if (!place->path || !here || source_relative(place->path, here) != place->path)
        return true;
    g_autofree char *root = project_patch_root(place);
    g_autofree char *namesake = realpath(source_relative(place->path, root), NULL);
    return !namesake || g_str_equal(namesake, place->path) ||
           fail(error,
                "the program was built from %s, not from %s; clean the build, so that --build "
                "makes it from the source here",
                place->path, namesake);
}

/* The profile also names the source of libraries that were built elsewhere on this machine. */
static bool is_own_source(const struct subject *subject, const struct change_place *place,
                          GError **error) {
    g_autofree char *root = project_root(place), *here = realpath(".", NULL);
    g_autofree char *program = realpath(subject->probe.argv[0], NULL);
    g_autofree char *programs_folder = program ? g_path_get_dirname(program) : NULL;
    if ((here && project_holds_folder(place, here)) ||
        (program && project_holds_folder(place, programs_folder)))
        return project_owns(root, place->path, error);
    return fail(error, "%s belongs to another project; to change it, run tune in %s", place->path,
                root);
}

static bool offer(struct tuning *tuning, const struct baseline *baseline,
                  const struct advice *advice, const char *title, GError **error) {
    const struct profile *profile = baseline->profile;
    struct change_place place = change_place_of(profile, &advice->change);
    g_autofree char *path = place.path;
    if (!check_not_a_copy(&place, error))
        return false;
    g_autoptr(GError) refusal = NULL;
    bool foreign = path && !is_own_source(&tuning->subject, &place, &refusal);
    g_autoptr(GPtrArray) patches = NULL;
    if (!foreign && plan_is_possible(profile, &advice->change))
        patches = plan_patches(profile, &advice->change, 1,
                               &(struct plan_options){.just_built = true}, &refusal);
    const struct patch *patch = patches ? patches->pdata[0] : NULL;
    if (patch && patch->refusal) {
        (void)fail(&refusal, "%s", patch->refusal);
        patch = NULL;
    }
    putchar('\n');
    dialogue_tell("Advice: %s (estimated %.2fx)", title, advice->speedup.value);
    if (!dialogue_offer(profile, advice, patch, error))
        return false;
    if (refusal)
        dialogue_tell("There is no safe patch: %s", refusal->message);

    char choice = choose(tuning, baseline, patch, path && !foreign);
    if (choice != 'a' && choice != 'e') {
        tuning->quit = choice != 's';
        g_ptr_array_add(tuning->summary, g_strdup_printf("  skipped  %s", title));
        return interrupts_check(error);
    }
    struct attempt attempt = {.subject = &tuning->subject,
                              .baseline = baseline,
                              .unattended = tuning->unattended,
                              .patch = choice == 'a' ? patch : NULL,
                              .place = &place};
    bool ran = attempt_run(&attempt, error);
    if (attempt.kept)
        note_kept(tuning, title, &attempt);
    else if (ran)
        g_ptr_array_add(tuning->summary, g_strdup_printf("  undone   %s", title));
    return ran;
}

static void describe_baseline(const struct tuning *tuning, const struct baseline *baseline) {
    const struct profile *profile = baseline->profile;
    g_autofree char *status = child_describe_status(baseline->wait_status);
    dialogue_tell("Baseline: %.3g s, %s", baseline->seconds, status);
    if (tuning->kept)
        return;
    LIST_EACH(warning, profile->warnings) {
        command_say("%s", *warning);
    }
    if (!profile->advice.count && profile->verdicts.count)
        dialogue_tell("Leave %s alone: %s", profile->verdicts.items[0].target,
                      profile->verdicts.items[0].why);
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

/* Offers the advice of one profile, until a change is kept and so a new profile is needed. */
static bool tune_round(struct tuning *tuning, GError **error) {
    SCOPED(baseline) baseline = baseline_take(&tuning->subject, error);
    if (!baseline)
        return false;
    bool restored = false;
    if (!recover_sources(tuning, baseline->profile, &restored, error))
        return false;
    if (restored)
        return subject_build(&tuning->subject, error);
    describe_baseline(tuning, baseline);
    unsigned kept_before = tuning->kept;
    LIST_EACH(advice, baseline->profile->advice) {
        g_autofree char *title =
            g_strdup_printf("%s %s", advice_kind_name(advice->change.kind), advice->change.target);
        if (g_hash_table_add(tuning->offered, identity_of_advice(baseline->profile, advice)) &&
            !offer(tuning, baseline, advice, title, error))
            return false;
        if (tuning->quit || tuning->kept > kept_before)
            return true;
    }
    tuning->quit = true;
    return true;
}

static void summarise(const struct tuning *tuning) {
    putchar('\n');
    if (tuning->kept)
        dialogue_tell("Kept %u change%s, measured at %.2fx in all:", tuning->kept,
                      tuning->kept == 1 ? "" : "s", tuning->speedup);
    else
        dialogue_tell("No change was kept%s",
                      tuning->summary->len ? ":" : ", as there is no advice.");
    for (guint i = 0; i < tuning->summary->len; i++)
        dialogue_tell("%s", (char *)tuning->summary->pdata[i]);
    if (tuning->lacks_evidence)
        dialogue_tell("To try what was skipped, give --check with your tests, or --ignore-output.");
}

/* Each round records again, and would tell the same things. */
static void say_once(void *said, const char *line) {
    if (g_hash_table_add(said, g_strdup(line)))
        command_say("%s", line);
}

static bool prepare(struct tuning *tuning, GError **error) {
    g_autofree char *here = realpath(".", NULL);
    bool restored;
    if ((here && !trial_recover(here, tuning->searched, &restored, error)) ||
        !subject_build(&tuning->subject, error))
        return false;
    gint64 start = g_get_monotonic_time();
    if (!subject_check(&tuning->subject, error)) {
        g_prefix_error(error, "before any change, ");
        return false;
    }
    /* Tests that are up to date now may have to be compiled after a change. */
    enum { COMPILE_SECONDS = 60 };
    tuning->subject.check_seconds_max = child_time_limit(
        COMPILE_SECONDS + (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    return true;
}

static int tune(const struct subject *subject, bool unattended) {
    g_autoptr(GHashTable) offered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) summary = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) searched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct tuning tuning = {*subject, unattended, offered, searched, summary, .speedup = 1};
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    tuning.subject.probe.listener = (struct probe_listener){.notice = say_once, .context = said};
    g_autoptr(GError) error = NULL;
    interrupts_catch();
    bool working = prepare(&tuning, &error);
    while (working && !tuning.quit)
        working = tune_round(&tuning, &error);
    if (working || summary->len)
        summarise(&tuning);
    int status = working ? EXIT_SUCCESS : command_fail(error);
    return interrupts_received() ? 128 + interrupts_received() : status;
}

static bool check_options(const char *build, int pairs, int argc, GError **error) {
    if (!build || argc < 2)
        return fail_with(error, ERROR_USAGE,
                         "tune needs a build command and a program, as in dodprof tune --build "
                         "make -- ./game");
    if (pairs && (pairs < INTERVAL_MIN_VALUES || pairs > PAIRS_MAX))
        return fail_with(error, ERROR_USAGE, "--pairs is %d; give %d to %d", pairs,
                         INTERVAL_MIN_VALUES, PAIRS_MAX);
    return true;
}

static int run(int argc, char **argv) {
    __attribute__((cleanup(record_flags_clear))) struct record_flags flags = {0};
    g_autofree char *build = NULL, *check = NULL, *input = NULL;
    gboolean yes = false, ignore_output = false;
    int pairs = 0;
    const GOptionEntry entries[] = {
        {"build", 'b', 0, G_OPTION_ARG_FILENAME, &build, "The shell command that builds PROG",
         "CMD"},
        {"check", 0, 0, G_OPTION_ARG_FILENAME, &check,
         "A shell command, such as your tests, that must pass after each change", "CMD"},
        {"yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Ask nothing, and keep only clear gains", NULL},
        {"pairs", 0, 0, G_OPTION_ARG_INT, &pairs, "Time exactly this many pairs of runs", "N"},
        {"stdin", 0, 0, G_OPTION_ARG_FILENAME, &input, "Give PROG this input in every run", "FILE"},
        {"ignore-output", 0, 0, G_OPTION_ARG_NONE, &ignore_output, "Compare the exit status only",
         NULL},
        {"source", 0, 0, G_OPTION_ARG_STRING, &flags.source, "auto, hardware, timer or sim",
         "SOURCE"},
        {"frequency", 'F', 0, G_OPTION_ARG_STRING, &flags.frequency,
         "Samples a second for each thread", "HZ"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    struct probe_options probe;
    if (!command_parse(&command_tune, entries, true, &argc, &argv, &error) ||
        !check_options(build, pairs, argc, &error) ||
        !record_flags_apply(&flags, argv + 1, &probe, &error))
        return command_fail(error);
    return tune(&(struct subject){build, check, 0, input, ignore_output, pairs, probe}, yes);
}

const struct command command_tune = {
    .name = "tune",
    .arguments = "--build CMD -- PROG [ARGS]",
    .summary = "Try each piece of advice, time it, and keep what is faster.",
    .examples = "  dodprof tune --build make -- ./game --level 3\n"
                "  dodprof tune --yes --build 'ninja -C out' -- out/server --selftest\n"
                "  dodprof tune --yes --build make --check 'make test' -- ./game\n",
    .run = run,
};
