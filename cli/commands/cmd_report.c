#include "analyzer/predict/predict.h"
#include "cli/commands/fail_on.h"
#include "cli/options/command.h"
#include "cli/options/filter.h"
#include "cli/options/meter.h"
#include "cli/run/html_report.h"
#include "cli/run/load.h"
#include "cli/run/present.h"
#include "core/recording/writer.h"
#include "report/formats/html/html.h"
#include "report/formats/pprof/pprof.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

extern const struct command command_report;

struct report_options {
    char *input;
    gboolean json;
    char *pprof, *html;
    gboolean predict, keep_arguments, reanalyze;
    char **debug_dirs;
    char **fail_on;
    struct filter_flags filter;
    struct present_options present;
};

static void options_clear(struct report_options *options) {
    g_free(options->input);
    g_free(options->pprof);
    g_free(options->html);
    g_strfreev(options->debug_dirs);
    g_strfreev(options->fail_on);
    g_free(options->filter.time);
    g_free(options->filter.tids);
    g_free(options->filter.pids);
    g_free(options->present.color);
}

static bool options_check(const struct report_options *options, GError **error) {
    if (!!options->json + !!options->pprof + !!options->html + !!options->present.stdio > 1)
        return fail_with(error, ERROR_USAGE,
                         "give only one of --stdio, --json, --pprof and --html");
    for (char **folder = options->debug_dirs; folder && *folder; folder++)
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            return fail_with(error, ERROR_USAGE,
                             "--debug-dir=%s is not a folder; give the one that holds the binaries "
                             "or their debug files",
                             *folder);
    return present_check(&options->present, error) &&
           (!options->pprof || pprof_check_output(options->pprof, error)) &&
           (!options->html || html_check_output(options->html, error));
}

static bool options_parse(struct report_options *options, int argc, char **argv, GError **error) {
    double percent_limit = NAN;
    const GOptionEntry entries[] = {
        {"input", 'i', 0, G_OPTION_ARG_FILENAME, &options->input,
         "Read this recording or perf.data (default: " RECORDING_DEFAULT_PATH ")", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print the whole profile as JSON", NULL},
        {"pprof", 0, 0, G_OPTION_ARG_FILENAME, &options->pprof, "Write a pprof profile", "OUT"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &options->html,
         "Write one web page to pass on; it holds source lines", "OUT"},
        PRESENT_OPTION_ENTRIES(&options->present),
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &options->present.verbose,
         "Add layouts, loops and source lines to the text report", NULL},
        {"percent-limit", 0, 0, G_OPTION_ARG_DOUBLE, &percent_limit,
         "List everything that costs at least this much", "PCT"},
        {"predict", 0, 0, G_OPTION_ARG_NONE, &options->predict,
         "Time each piece of advice on this machine", NULL},
        {"keep-arguments", 0, 0, G_OPTION_ARG_NONE, &options->keep_arguments,
         "Show the program's arguments, if the file holds them", NULL},
        {"reanalyze", 0, 0, G_OPTION_ARG_NONE, &options->reanalyze,
         "Analyse the samples again, which needs the binaries", NULL},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->debug_dirs,
         "Also look here for binaries and debug files", "DIR"},
        {"fail-on", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->fail_on, FAIL_ON_HELP, "RULE"},
        {"time", 0, 0, G_OPTION_ARG_STRING, &options->filter.time,
         "Only these seconds of the run; either end may be left out", "FROM,TO"},
        {"tid", 0, 0, G_OPTION_ARG_STRING, &options->filter.tids, "Only these threads", "LIST"},
        {"pid", 0, 0, G_OPTION_ARG_STRING, &options->filter.pids, "Only these processes", "LIST"},
        {0},
    };
    if (!command_parse(&command_report, entries, false, &argc, &argv, error))
        return false;
    /* To the text report, 0 means that no limit was given. */
    if (!isnan(percent_limit))
        options->present.percent_limit = percent_limit ? percent_limit : FLT_MIN;
    if (argc > (options->input ? 1 : 2))
        return fail_with(error, ERROR_USAGE, "report reads one file; to compare two, use diff");
    if (argc == 2)
        options->input = g_strdup(argv[1]);
    return options_check(options, error);
}

/* The advice keeps its order, because `dodprof patch N` goes by it. */
static struct profile *predicted(const struct profile *modelled) {
    struct profile *profile = profile_revise(modelled);
    for (size_t i = 0; i < profile->advice.count; i++) {
        g_autofree char *label =
            g_strdup_printf("timing advice %zu of %zu", i + 1, profile->advice.count);
        struct meter meter;
        struct progress progress = meter_start(&meter, label);
        g_autoptr(GError) cause = NULL;
        if (!predict_speedup(profile, &profile->advice.items[i].change, &progress,
                             &profile->advice.items[i].speedup, &cause))
            profile_warn(profile, "advice %zu keeps its modelled gain: %s", i + 1, cause->message);
        meter_finish(&meter);
    }
    return profile;
}

static bool write_report(const struct profile *profile, const struct report_options *options,
                         const struct load_options *load, GError **error) {
    if (options->json)
        return present_json(profile, error);
    if (!options->pprof && !options->html) {
        struct present_origin origin = {options->input, *load};
        return present_profile(profile, &origin, &options->present, error);
    }
    present_warnings(profile);
    return options->html ? html_report_write(profile, options->html, error)
                         : pprof_write(profile, options->pprof, error);
}

static int report(struct report_options *options, int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    struct fail_rules rules;
    SCOPED(sample_filter) filter = NULL;
    if (!options_parse(options, argc, argv, &error) ||
        !fail_rules_parse(options->fail_on, &rules, &error) ||
        !filter_parse(&options->filter, &filter, &error))
        return command_fail(error);
    /* A job that is to fail on a rule must not wait for a key, even where CI gives it a terminal.
     */
    options->present.stdio |= options->fail_on != NULL;

    struct load_options load = {(const char *const *)options->debug_dirs, filter,
                                options->keep_arguments, options->reanalyze, NULL};
    SCOPED(profile) loaded = load_profile(options->input, &load, &error);
    if (!loaded)
        return command_fail(error);
    SCOPED(profile) profile = options->predict ? predicted(loaded) : g_steal_pointer(&loaded);
    if (!write_report(profile, options, &load, &error))
        return command_fail(error);
    return fail_rules_check(&rules, profile);
}

static int run_report(int argc, char **argv) {
    struct report_options options = {0};
    int status = report(&options, argc, argv);
    options_clear(&options);
    return status;
}

const struct command command_report = {
    .name = "report",
    .arguments = "[FILE]",
    .summary = "Show which fields cost the time, and what to change.",
    .examples = "  dodprof report\n"
                "  dodprof report --stdio --predict\n"
                "  dodprof report -i server.data --debug-dir symbols --time 10,20\n"
                "  dodprof report --html game.html\n"
                "  dodprof report --json --fail-on false-sharing\n",
    .run = run_report,
};
