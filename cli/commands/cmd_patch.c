/* dodprof patch: a piece of advice as a diff against the user's source. */
#include "cli/options/command.h"
#include "cli/options/filter.h"
#include "cli/run/load.h"
#include "cli/tune/capture.h"
#include "core/base/text.h"
#include "core/change/proposal.h"
#include "rewrite/plan/plan.h"

#include <stdio.h>
#include <stdlib.h>

extern const struct command command_patch;

static bool parse_number(int argc, char **argv, guint64 *number, GError **error) {
    if (argc > 2 ||
        (argc == 2 && !g_ascii_string_to_unsigned(argv[1], 10, 1, G_MAXINT, number, NULL)))
        return fail_with(error, ERROR_USAGE,
                         "'%s' is not the number of a piece of advice; dodprof report numbers them "
                         "from 1, and -i names the recording",
                         argv[argc - 1]);
    return true;
}

static void mention_other_diffs(const struct profile *profile) {
    LIST_EACH(advice, profile->advice) {
        if (plan_is_possible(profile, &advice->change))
            command_say("dodprof patch %td gives a diff: %s %s", advice - profile->advice.items + 1,
                        advice_kind_name(advice->change.kind), advice->change.target);
    }
}

/* A message spells bytes that are not UTF-8 as escapes, which a shell reads only in $'...'. */
static char *quoted_for_message(const char *path) {
    g_autofree char *printable = text_printable(path);
    if (g_str_equal(printable, path))
        return g_shell_quote(path);
    g_autoptr(GString) escaped = g_string_new(path);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "'", "\\'", 0);
    return g_strdup_printf("$'%s'", escaped->str);
}

static int print_diff(const struct patch *patch) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) diff = file_changes_diff(patch->changes, patch->root, &error);
    if (!diff)
        return command_fail(error);
    diff_print(diff);
    fflush(stdout);
    ARRAY_EACH(struct hazard, hazard, patch->hazards) {
        command_say("warning: %s", hazard->text);
    }
    g_autofree char *here = realpath(".", NULL);
    g_autofree char *root = quoted_for_message(patch->root);
    if (g_strcmp0(here, patch->root) != 0)
        command_say("apply it with: patch -p1 -d %s", root);
    return EXIT_SUCCESS;
}

static int refuse_hazards(const struct patch *patch) {
    ARRAY_EACH(struct hazard, hazard, patch->hazards) {
        if (hazard->silent)
            command_say("%s", hazard->text);
    }
    command_say("no diff, as it could corrupt data; fix that and record again, or give --force to "
                "print it anyway");
    return EXIT_FAILURE;
}

static GPtrArray *plan(const struct profile *profile, const struct change *change,
                       const char *build, GError **error) {
    g_autoptr(GArray) units = NULL;
    if (build) {
        interrupts_catch();
        units = capture_units(&(struct subject){.build_command = build}, profile, error);
        if (*error)
            return NULL;
    }
    return plan_patches(profile, change, 1, &(struct plan_options){.units = units}, error);
}

static int print_advice(const struct profile *profile, const struct advice *advice, bool force,
                        const char *build) {
    const char *kind = advice_kind_name(advice->change.kind);
    if (!plan_is_possible(profile, &advice->change)) {
        command_say("%s %s cannot be applied by dodprof, so here is what to write by hand", kind,
                    advice->change.target);
        guide_print(profile, advice);
        fflush(stdout);
        mention_other_diffs(profile);
        return EXIT_SUCCESS;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) patches = plan(profile, &advice->change, build, &error);
    if (interrupts_received())
        return 128 + interrupts_received();
    if (!patches)
        return command_fail(error);
    const struct patch *patch = patches->pdata[0];
    if (!patch->refusal)
        return force || !patch_may_corrupt(patch) ? print_diff(patch) : refuse_hazards(patch);
    command_say("cannot apply %s %s safely: %s", kind, advice->change.target, patch->refusal);
    guide_print(profile, advice);
    return EXIT_FAILURE;
}

static int run(int argc, char **argv) {
    g_autofree char *input = NULL, *build = NULL, *time = NULL;
    gboolean force = false;
    const GOptionEntry entries[] = {
        {"input", 'i', 0, G_OPTION_ARG_FILENAME, &input, "The recording (dodprof.data)", "FILE"},
        {"build", 'b', 0, G_OPTION_ARG_FILENAME, &build,
         "Run this build to learn the compiler's flags", "CMD"},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &force, "Print a diff that could corrupt data too",
         NULL},
        {"time", 0, 0, G_OPTION_ARG_STRING, &time,
         "Go by the advice for these seconds of the run, as report does", "FROM,TO"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    guint64 number = 1;
    SCOPED(sample_filter) filter = NULL;
    if (!command_parse(&command_patch, entries, false, &argc, &argv, &error) ||
        !parse_number(argc, argv, &number, &error) ||
        !filter_parse(&(struct filter_flags){.time = time}, &filter, &error))
        return command_fail(error);
    SCOPED(profile) profile = load_profile(input, &(struct load_options){.filter = filter}, &error);
    if (!profile)
        return command_fail(error);
    if (number <= profile->advice.count)
        return print_advice(profile, &profile->advice.items[number - 1], force, build);
    if (profile->advice.count)
        command_say("there is no advice %" G_GUINT64_FORMAT "; the last is %zu", number,
                    profile->advice.count);
    else
        command_say("this profile has no advice; dodprof report says why");
    return EXIT_FAILURE;
}

const struct command command_patch = {
    .name = "patch",
    .arguments = "[N]",
    .summary = "Print advice N (by default 1) as a diff against the source.",
    .examples = "  dodprof patch                  look at the best advice\n"
                "  dodprof patch 2 | patch -p1    apply the second, in the build folder\n",
    .run = run,
};
