/* dodprof top: the views of a running process, kept up to date. */
#include "cli/options/command.h"
#include "cli/options/record_flags.h"
#include "cli/run/live.h"
#include "cli/run/patch_file.h"
#include "cli/run/present.h"
#include "cli/run/source_cache.h"

#include <stdio.h>
#include <stdlib.h>

extern const struct command command_top;

enum { USUAL_WINDOW = 10, MIN_WINDOW = 1, MAX_WINDOW = 3600, REFRESH_SECONDS = 1 };

struct top_flags {
    struct record_flags record;
    struct present_options present;
    double window;
    char **debug_dirs;
};

static void flags_clear(struct top_flags *flags) {
    record_flags_clear(&flags->record);
    g_free(flags->present.color);
    g_strfreev(flags->debug_dirs);
}

static bool flags_parse(struct top_flags *flags, int argc, char **argv, struct probe_options *probe,
                        GError **error) {
    const GOptionEntry own[] = {
        {"window", 'w', 0, G_OPTION_ARG_DOUBLE, &flags->window,
         "Show the last so many seconds (default: 10)", "SECONDS"},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->debug_dirs,
         "Also look here for debug files", "DIR"},
        PRESENT_OPTION_ENTRIES(&flags->present),
        {0},
    };
    g_autofree GOptionEntry *entries = record_flags_entries(&flags->record, own);
    for (GOptionEntry *entry = entries; entry->long_name; entry++)
        entry->flags |= entry->arg_data == &flags->record.output ? G_OPTION_FLAG_HIDDEN : 0;
    if (!command_parse(&command_top, entries, false, &argc, &argv, error))
        return false;
    if (argc > 1 || (!flags->record.pid_lists && !flags->record.cgroups))
        return fail_with(error, ERROR_USAGE,
                         "top watches running processes; give it -p PID or --cgroup NAME");
    if (flags->record.output)
        return fail_with(error, ERROR_USAGE, "top writes no file; for one, use dodprof record -p");
    if (!(flags->window >= MIN_WINDOW && flags->window <= MAX_WINDOW))
        return fail_with(error, ERROR_USAGE, "--window takes from %d to %d seconds", MIN_WINDOW,
                         MAX_WINDOW);
    return present_check(&flags->present, error) &&
           record_flags_apply(&flags->record, (char *[]){NULL}, probe, error);
}

struct host {
    struct live *live;
    struct source_cache *sources;
};

static const char *host_source_text(void *context, struct source_line line) {
    return source_cache_line(((struct host *)context)->sources, line);
}

static struct profile *host_refresh(void *context) {
    return live_take(((struct host *)context)->live);
}

static const char *host_status(void *context) {
    return live_has_ended(((struct host *)context)->live) ? "ended" : "live";
}

static bool show_in_tui(struct live *live, const struct present_options *options, GError **error) {
    SCOPED(source_cache) sources = source_cache_new(g_get_real_time() / G_USEC_PER_SEC);
    struct host host = {live, sources};
    struct tui_host callbacks = {.source_text = host_source_text,
                                 .refresh = host_refresh,
                                 .status = host_status,
                                 .context = &host,
                                 .write_patch = patch_file_write};
    return tui_run(NULL, present_style(options), &callbacks, error);
}

static bool show_as_text(struct live *live, const struct present_options *options, GError **error) {
    for (bool first = true;; first = false) {
        SCOPED(profile) profile = live_wait(live);
        if (!profile)
            return true;
        if (!first)
            putchar('\n');
        if (!present_profile(profile, NULL, options, error))
            return false;
    }
}

static bool watch(struct top_flags *flags, struct probe_options probe, GError **error) {
    flags->present.stdio |= !tui_has_terminal();
    bool as_text = flags->present.stdio;
    struct live_options options = {probe, (const char *const *)flags->debug_dirs, flags->window,
                                   as_text ? flags->window : REFRESH_SECONDS};
    SCOPED(live) live = live_start(&options, error);
    return live && (as_text ? show_as_text : show_in_tui)(live, &flags->present, error) &&
           live_check(live, error);
}

static int run(int argc, char **argv) {
    __attribute__((cleanup(flags_clear))) struct top_flags flags = {.window = USUAL_WINDOW};
    struct probe_options probe;
    g_autoptr(GError) error = NULL;
    if (!flags_parse(&flags, argc, argv, &probe, &error) || !watch(&flags, probe, &error))
        return command_fail(error);
    return EXIT_SUCCESS;
}

const struct command command_top = {
    .name = "top",
    .arguments = "(-p PID[,PID] | --cgroup NAME)",
    .summary = "Watch which fields of a running process cost the time.",
    .examples = "  dodprof top -p 4242\n"
                "  dodprof top --cgroup postgresql@15-main\n"
                "  dodprof top -p 4242 --window 60 --debug-dir symbols\n",
    .run = run,
};
