/* dodprof record: samples a program or a service into a file. */
#include "cli/options/command.h"
#include "cli/options/record_flags.h"
#include "cli/run/recorder.h"
#include "cli/run/rotation.h"

#include <inttypes.h>

extern const struct command command_record;

static void remember_and_say(void *context, const char *line) {
    g_hash_table_add(context, g_strdup(line));
    command_say("%s", line);
}

static void summarise(const struct profile *profile, const struct record_flags *flags,
                      GHashTable *said) {
    for (size_t i = 0; i < profile->warnings.count; i++)
        if (!g_hash_table_contains(said, profile->warnings.items[i]))
            command_say("%s", profile->warnings.items[i]);
    const struct totals *totals = &profile->totals;
    g_autofree char *lost =
        totals->lost ? g_strdup_printf(" (%" PRId64 " lost)", totals->lost) : g_strdup("");
    g_autofree char *quoted = g_shell_quote(record_flags_output(flags));
    command_say("%s holds a profile of %" PRId64
                " samples%s over %.1f s; see it with dodprof report%s%s",
                record_flags_output(flags), totals->samples, lost, totals->seconds,
                flags->output ? " -i " : "", flags->output ? quoted : "");
}

static int rotate(const struct record_flags *flags, const struct probe_options *options) {
    g_autoptr(GError) error = NULL;
    struct probe_outcome outcome;
    struct rotation_options rotation = {record_flags_output(flags), flags->every_seconds,
                                        flags->keep_count};
    if (!rotation_run(options, rotation, &outcome, &error))
        return recorder_fail(error, &outcome);
    command_say("the recordings are %s.*; see one with dodprof report -i", rotation.path);
    return probe_exit_status(&outcome);
}

static int run(int argc, char **argv) {
    __attribute__((cleanup(record_flags_clear))) struct record_flags flags = {0};
    const GOptionEntry own[] = {
        {"every", 0, 0, G_OPTION_ARG_STRING, &flags.every,
         "Start a new file this often, as in 30 or 5m; its name ends in its start", "DURATION"},
        {"keep", 0, 0, G_OPTION_ARG_STRING, &flags.keep,
         "With --every, delete all but the newest so many files (default 10)", "N"},
        {0},
    };
    g_autofree GOptionEntry *entries = record_flags_entries(&flags, own);
    g_autoptr(GError) error = NULL;
    struct probe_options options;
    if (!command_parse(&command_record, entries, true, &argc, &argv, &error) ||
        !record_flags_apply(&flags, argv + 1, &options, &error))
        return command_fail(error);
    if (flags.every)
        return rotate(&flags, &options);

    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    options.listener = (struct probe_listener){.notice = remember_and_say, .context = said};
    struct probe_outcome outcome;
    SCOPED(profile) profile = recorder_run(&options, record_flags_output(&flags), &outcome, &error);
    if (!profile)
        return recorder_fail(error, &outcome);
    summarise(profile, &flags, said);
    return probe_exit_status(&outcome);
}

const struct command command_record = {
    .name = "record",
    .arguments = "(-p PID[,PID] | --cgroup NAME | -- PROG [ARGS])",
    .summary = "Sample a program, or running processes, into a file.",
    .examples = "  dodprof record -- ./game --level 3\n"
                "  dodprof record -p 4242 -d 30 -o server.data\n"
                "  dodprof record --cgroup nginx.service -d 30\n"
                "  dodprof record --cgroup nginx.service --every 5m --keep 12\n"
                "  dodprof record --frame Game::tick -- ./game\n"
                "  dodprof record --source sim --line-size=128 -- ./game\n",
    .run = run,
};
