/* dodprof diff: compares two recordings by type and field. */
#include "cli/options/command.h"
#include "cli/run/load.h"
#include "cli/run/present.h"
#include "core/recording/writer.h"
#include "report/formats/diff/writers.h"

#include <stdlib.h>

extern const struct command command_diff;

static struct profile *load_side(const char *path, bool keep_arguments, GError **error) {
    struct profile *profile =
        load_profile(path, &(struct load_options){.keep_arguments = keep_arguments}, error);
    if (profile) {
        LIST_EACH(warning, profile->warnings) {
            command_say("%s: %s", path, *warning);
        }
    }
    return profile;
}

static bool compare(const char *old_path, const char *new_path, bool json, bool keep_arguments,
                    const struct present_options *options, GError **error) {
    SCOPED(profile) old = load_side(old_path, keep_arguments, error);
    SCOPED(profile) new = old ? load_side(new_path, keep_arguments, error) : NULL;
    if (!new)
        return false;
    SCOPED(difference) difference = difference_new(old, new);
    if (json) {
        difference_write_json(difference, stdout);
        return true;
    }
    SCOPED(page) page = present_page_new(options);
    difference_write_page(difference, options->percent_limit / 100, page);
    return present_page(page, options, error);
}

static int run(int argc, char **argv) {
    struct present_options options = {.percent_limit = 1};
    gboolean json = false, keep_arguments = false;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print every row, as JSON", NULL},
        {"percent-limit", 0, 0, G_OPTION_ARG_DOUBLE, &options.percent_limit,
         "Leave out what costs less in both runs (1)", "PCT"},
        {"keep-arguments", 0, 0, G_OPTION_ARG_NONE, &keep_arguments,
         "Show the programs' arguments, if the files hold them", NULL},
        PRESENT_STYLE_ENTRIES(&options),
        {0},
    };
    g_autoptr(GError) error = NULL;
    bool done = command_parse(&command_diff, entries, false, &argc, &argv, &error) &&
                present_check(&options, &error) &&
                (argc == 1 || argc == 3 ||
                 fail_with(&error, ERROR_USAGE, "name two recordings: dodprof diff OLD NEW")) &&
                compare(argc == 3 ? argv[1] : RECORDING_DEFAULT_PATH ".old",
                        argc == 3 ? argv[2] : RECORDING_DEFAULT_PATH, json, keep_arguments,
                        &options, &error);
    g_free(options.color);
    return done ? EXIT_SUCCESS : command_fail(error);
}

const struct command command_diff = {
    .name = "diff",
    .arguments = "[OLD NEW]",
    .summary = "Compare two recordings by type and field, across rebuilds.",
    .examples =
        "  dodprof diff                          the last two: dodprof.data.old, dodprof.data\n"
        "  dodprof diff before.data after.data\n",
    .run = run,
};
