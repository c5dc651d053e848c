/* dodprof tune: offers each piece of advice in turn, and keeps what proves faster. */
#include "cli/options/command.h"
#include "cli/options/record_flags.h"
#include "cli/tune/session.h"
#include "cli/tune/verdict.h"

#include <stdlib.h>

extern const struct command command_tune;

static int tune(const struct subject *subject, bool unattended) {
    g_autoptr(GError) error = NULL;
    interrupts_catch();
    int status = session_run(subject, unattended, &error) ? EXIT_SUCCESS : command_fail(error);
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
        {"pairs", 0, 0, G_OPTION_ARG_INT, &pairs,
         "Confirm a change with exactly this many pairs of runs", "N"},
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
    return tune(&(struct subject){build, check, 0, input, ignore_output, pairs, probe, NULL}, yes);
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
