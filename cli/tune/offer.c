#include "cli/tune/offer.h"

#include "cli/options/meter.h"
#include "cli/tune/attempt.h"
#include "cli/tune/capture.h"
#include "cli/tune/dialogue.h"
#include "rewrite/files/sources.h"
#include "rewrite/plan/project.h"

#include <stdlib.h>

struct offer {
    struct tuning *tuning;
    const struct advice *advice;
    const char *title;
    const struct change_place *place;
    const char *root; /* the project's */
    struct lineup *lineup;
};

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
static bool is_own_source(const struct offer *offer, GError **error) {
    const struct change_place *place = offer->place;
    g_autofree char *here = realpath(".", NULL);
    g_autofree char *program = realpath(offer->tuning->subject.probe.argv[0], NULL);
    g_autofree char *programs_folder = program ? g_path_get_dirname(program) : NULL;
    if ((here && project_holds_folder(place, here)) ||
        (program && project_holds_folder(place, programs_folder)))
        return project_owns(offer->root, place->path, error);
    return fail(error, "%s belongs to another project; to change it, run tune in %s", place->path,
                offer->root);
}

/* If that build fails, the rewriter goes by the debug information, and the old program stays. */
static bool trace_build(struct tuning *tuning, GError **error) {
    tuning->has_traced_build = true;
    SCOPED(snapshot) binaries = snapshot_take(tuning->baseline->binaries, error);
    if (!binaries)
        return false;
    meter_draw("building, to see the compiler's flags");
    g_autoptr(GError) cause = NULL;
    tuning->units = capture_units(&tuning->subject, tuning->baseline->profile, &cause);
    if (!cause)
        return true;
    if (!interrupts_received())
        dialogue_tell("The compiler's flags were not seen, as %s.", cause->message);
    snapshot_keep(binaries, VERSION_NEW);
    return snapshot_install(binaries, VERSION_OLD, error) && interrupts_check(error);
}

/* A rewriter that cannot run is no error, as the user can still edit by hand. */
static bool plan(const struct offer *offer, GError **refusal, GError **error) {
    struct tuning *tuning = offer->tuning;
    const struct profile *profile = tuning->baseline->profile;
    if (!lineup_can_plan(offer->lineup, profile))
        return true;
    if (!tuning->has_traced_build && !trace_build(tuning, error))
        return false;
    meter_draw("reading the source");
    struct plan_options options = {.units = tuning->units, .just_built = true};
    if (!lineup_plan(offer->lineup, profile, &options, offer->root, tuning->tried, refusal) &&
        !interrupts_received())
        summary_hint(tuning->summary, "No patch could be made: %s", (*refusal)->message);
    return interrupts_check(error);
}

static const char *silent_hazard(const struct patch *patch) {
    ARRAY_EACH(struct hazard, hazard, patch->hazards) {
        if (hazard->silent)
            return hazard->text;
    }
    return NULL;
}

static void show_rival(const struct entry *entry) {
    const char *obstacle = entry->tried   ? "it was tried already"
                           : entry->patch ? silent_hazard(entry->patch)
                                          : entry->refusal;
    if (entry->patch || obstacle)
        dialogue_tell("Rival: %s (estimated %.2fx)%s%s", entry->rival->title,
                      entry->rival->speedup.value, obstacle ? ", left out: " : "",
                      obstacle ? obstacle : "");
}

static void tell_why_not(const struct entry *advised, const char *refusal) {
    const char *danger = advised->patch ? silent_hazard(advised->patch) : advised->refusal;
    if (refusal)
        dialogue_tell("There is no patch: %s", refusal);
    else if (advised->tried)
        dialogue_tell("Its patch was tried already.");
    else if (danger)
        dialogue_tell("There is no safe patch: %s", danger);
}

/* `refusal` is what keeps all the rivals from having a patch, or NULL. */
static void show(const struct offer *offer, const char *refusal) {
    const struct entry *advised = lineup_advised(offer->lineup);
    const struct entry *favourite = lineup_favourite(offer->lineup);
    const char *told = advised->refusal;
    dialogue_gap();
    dialogue_tell("Advice: %s (estimated %.2fx)", offer->title, offer->advice->speedup.value);
    dialogue_show_advice(offer->advice);
    if (favourite != advised) {
        guide_print(offer->tuning->baseline->profile, offer->advice);
        dialogue_gap();
        tell_why_not(advised, refusal);
    }
    if (favourite && favourite != advised)
        dialogue_tell("In its place: %s (estimated %.2fx)", favourite->rival->title,
                      favourite->rival->speedup.value);
    if (favourite)
        dialogue_show_patch(favourite->patch, favourite->diff);
    ARRAY_EACH(const struct entry, entry, offer->lineup->entries) {
        bool repeats = entry->refusal && g_strcmp0(entry->refusal, told) == 0;
        if (!entry->rival->advised && entry != favourite && !repeats)
            show_rival(entry);
    }
}

static char choose_unattended(const struct offer *offer, const struct patch *patch, bool can_edit) {
    struct tuning *tuning = offer->tuning;
    bool safe = patch && !patch_may_corrupt(patch);
    const char *doubt = baseline_lack_of_evidence(&tuning->subject, tuning->baseline);
    if (safe && !doubt)
        return 'a';
    if (safe) {
        baseline_tell_what_is_compared(&tuning->subject, tuning->baseline);
        dialogue_tell("Skipped: %s.", doubt);
        summary_hint(tuning->summary,
                     "To try what was skipped, give --check with your tests, or --ignore-output.");
    } else if (can_edit && !lineup_advised(offer->lineup)->tried) {
        dialogue_tell("Skipped: %s; run without --yes to try it.",
                      patch ? "its warning needs a person" : "it needs editing by hand");
    } else {
        dialogue_tell("Skipped.");
    }
    return 's';
}

/* 'a' to apply, 'e' to edit, 's' to skip, or else to quit. */
static char choose(const struct offer *offer, bool can_edit) {
    const struct entry *favourite = lineup_favourite(offer->lineup);
    if (offer->tuning->unattended)
        return choose_unattended(offer, favourite ? favourite->patch : NULL, can_edit);
    if (favourite)
        return dialogue_ask("(a)pply, (e)dit, (s)kip or (q)uit?",
                            patch_may_corrupt(favourite->patch) ? "saeq" : "aesq");
    return can_edit ? dialogue_ask("(e)dit, (s)kip or (q)uit?", "esq")
                    : dialogue_ask("(s)kip or (q)uit?", "sq");
}

static void note_kept(const struct offer *offer, const struct attempt *attempt) {
    struct tuning *tuning = offer->tuning;
    const struct entry *entry = attempt->entry;
    g_autofree char *root = entry ? g_strdup(entry->patch->root) : project_patch_root(offer->place);
    summary_note_kept(tuning->summary, entry ? entry->rival->title : offer->title,
                      entry ? entry->patch : NULL, &attempt->verdict);
    summary_add_changes(tuning->summary, trial_changes(attempt->workshop->trial), root);
    if (!tuning->original_binaries) {
        tuning->original_binaries = g_steal_pointer(&attempt->workshop->binaries);
        snapshot_forget(tuning->original_binaries, VERSION_NEW);
    }
}

/* A diff gets one chance: a second would be a second chance for noise. */
static void note_tried(GHashTable *tried, const GPtrArray *starters) {
    for (guint i = 0; i < starters->len; i++) {
        const GString *diff = ((const struct entry *)starters->pdata[i])->diff;
        g_hash_table_add(tried, g_bytes_new(diff->str, diff->len));
    }
}

static bool try_out(const struct offer *offer, bool by_hand, GError **error) {
    struct tuning *tuning = offer->tuning;
    SCOPED(workshop)
    workshop = workshop_new(tuning_versions(tuning, tuning->baseline), offer->root, error);
    if (!workshop)
        return false;
    g_autoptr(GPtrArray) starters = by_hand ? g_ptr_array_new() : lineup_starters(offer->lineup);
    note_tried(tuning->tried, starters);
    struct attempt attempt = {.workshop = workshop,
                              .unattended = tuning->unattended,
                              .starters = starters,
                              .entry = by_hand ? NULL : lineup_favourite(offer->lineup),
                              .place = offer->place};
    bool ran = attempt_run(&attempt, error);
    if (attempt.kept)
        note_kept(offer, &attempt);
    else if (ran)
        summary_note(tuning->summary, "undone",
                     attempt.entry ? attempt.entry->rival->title : offer->title);
    return ran;
}

bool offer_advice(struct tuning *tuning, const struct advice *advice, GError **error) {
    const struct profile *profile = tuning->baseline->profile;
    struct change_place place = change_place_of(profile, &advice->change);
    g_autofree char *path = place.path;
    if (!check_not_a_copy(&place, error))
        return false;
    g_autofree char *root = path ? project_root(&place) : NULL;
    g_autofree char *title =
        g_strdup_printf("%s %s", advice_kind_name(advice->change.kind), advice->change.target);
    SCOPED(lineup) lineup = lineup_new(profile, advice);
    struct offer offer = {tuning, advice, title, &place, root, lineup};

    g_autoptr(GError) refusal = NULL;
    bool can_edit = path && is_own_source(&offer, &refusal);
    if (!path)
        (void)fail(&refusal, "%s", place.problem ?: "the debug information names no source for it");
    if (can_edit && !plan(&offer, &refusal, error))
        return false;
    show(&offer, refusal ? refusal->message : NULL);
    char choice = choose(&offer, can_edit);
    if (choice == 'a' || choice == 'e')
        return try_out(&offer, choice == 'e', error);
    tuning->quit = choice != 's';
    summary_note(tuning->summary, "skipped", title);
    return interrupts_check(error);
}
