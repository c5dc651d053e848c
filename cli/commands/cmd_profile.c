/* dodprof PROG: records a program and then shows its profile. */
#include "cli/options/command.h"
#include "cli/options/record_flags.h"
#include "cli/run/present.h"
#include "cli/run/recorder.h"

extern const struct command command_profile;

static int record_and_present(struct record_flags *flags, const struct present_options *present,
                              char **program) {
    g_autoptr(GError) error = NULL;
    struct probe_options options;
    if (!record_flags_apply(flags, program, &options, &error) || !present_check(present, &error))
        return command_fail(error);
    struct probe_outcome outcome;
    SCOPED(profile) profile = recorder_run(&options, record_flags_output(flags), &outcome, &error);
    if (!profile)
        return recorder_fail(error, &outcome);
    struct present_origin origin = {.path = record_flags_output(flags)};
    if (!present_profile(profile, &origin, present, &error))
        return command_fail(error);
    return probe_exit_status(&outcome);
}

static int run(int argc, char **argv) {
    __attribute__((cleanup(record_flags_clear))) struct record_flags flags = {0};
    struct present_options present = {0};
    const GOptionEntry present_entries[] = {PRESENT_OPTION_ENTRIES(&present), {0}};
    g_autofree GOptionEntry *entries = record_flags_entries(&flags, present_entries);
    g_autoptr(GError) error = NULL;
    int status = command_parse(&command_profile, entries, true, &argc, &argv, &error)
                     ? record_and_present(&flags, &present, argv + 1)
                     : command_fail(error);
    g_free(present.color);
    return status;
}

const struct command command_profile = {
    .name = "",
    .arguments = "PROG [ARGS]",
    .summary = "Record a program, and then show which of its fields cost the time.",
    .examples = "  dodprof ./game --level 3\n"
                "  dodprof --source sim ./game\n"
                "  dodprof -p 4242 -d 30\n",
    .run = run,
};
