#include "cli/options/record_flags.h"

#include "core/recording/writer.h"

GOptionEntry *record_flags_entries(struct record_flags *flags, const GOptionEntry *more) {
    struct geometry_flags *geometry = &flags->geometry;
    const GOptionEntry own[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags->output,
         "Write the recording here (default " RECORDING_DEFAULT_PATH ")", "FILE"},
        {"pid", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &flags->pid_lists,
         "Attach to these processes and their descendants; repeatable", "PID[,PID]"},
        {"cgroup", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->cgroups,
         "Attach to a cgroup, by its path, systemd unit or container id", "NAME"},
        {"duration", 'd', 0, G_OPTION_ARG_STRING, &flags->duration,
         "Stop after this long; a launched program is then terminated", "SECONDS"},
        {"frequency", 'F', 0, G_OPTION_ARG_STRING, &flags->frequency,
         "Samples a second for each thread (default 3989, or at most 997 for an attach)", "HZ"},
        {"frame", 0, 0, G_OPTION_ARG_STRING, &flags->frame,
         "Each call of this function starts a frame; reports then show the slow ones", "FUNCTION"},
        {"source", 0, 0, G_OPTION_ARG_STRING, &flags->source,
         "auto (the default), hardware, timer or sim", "SOURCE"},
        {"transport", 0, 0, G_OPTION_ARG_STRING, &flags->transport,
         "auto (the default), bpf, or perf for a plain perf ring", "WAY"},
        {"no-watch", 0, 0, G_OPTION_ARG_NONE, &flags->no_watch,
         "Set no watchpoints or breakpoints: sharing stays unconfirmed, and sizes rough", NULL},
        {"keep-arguments", 0, 0, G_OPTION_ARG_NONE, &flags->keep_arguments,
         "Store and show the program's arguments, which may hold secrets", NULL},
        {"line-size", 0, 0, G_OPTION_ARG_STRING, &geometry->line_size,
         "Judge by lines of this size, not this machine's", "BYTES"},
        {"l1", 0, 0, G_OPTION_ARG_STRING, &geometry->l1, "Judge by this L1 data cache, as 32K,8",
         "SIZE,WAYS"},
        {"l2", 0, 0, G_OPTION_ARG_STRING, &geometry->l2, "Judge by this L2 cache", "SIZE,WAYS"},
        {"llc", 0, 0, G_OPTION_ARG_STRING, &geometry->llc, "Judge by this last-level cache",
         "SIZE,WAYS"},
        {"tlb", 0, 0, G_OPTION_ARG_STRING, &geometry->tlb, "Judge by this last-level TLB",
         "ENTRIES,WAYS"},
    };
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));
    g_array_append_vals(entries, own, G_N_ELEMENTS(own));
    for (; more && more->long_name; more++)
        g_array_append_vals(entries, more, 1);
    return (GOptionEntry *)(void *)g_array_free(entries, false);
}

static bool read_count(const char *text, const char *flag, const char *what, guint64 *count,
                       GError **error) {
    return !text || g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT32, count, NULL) ||
           fail_with(error, ERROR_USAGE, "%s takes %s, not '%s'", flag, what, text);
}

static bool read_seconds(const char *text, const char *flag, double *seconds, GError **error) {
    if (!text)
        return true;
    char *unit;
    *seconds = g_ascii_strtod(text, &unit);
    *seconds *= !*unit || g_str_equal(unit, "s") ? 1
                : g_str_equal(unit, "m")         ? 60
                : g_str_equal(unit, "h")         ? 3600
                                                 : 0;
    return *seconds > 0 || fail_with(error, ERROR_USAGE,
                                     "%s takes seconds, such as 30 or 1.5, or a time such as 5m or "
                                     "1h, not '%s'",
                                     flag, text);
}

static bool read_rotation(struct record_flags *flags, GError **error) {
    enum { USUAL_KEEP = 10, DAY = 24 * 3600 };
    flags->keep_count = USUAL_KEEP;
    if (!flags->every)
        return !flags->keep ||
               fail_with(error, ERROR_USAGE, "--keep counts the files of --every; give that too");
    return read_seconds(flags->every, "--every", &flags->every_seconds, error) &&
           read_count(flags->keep, "--keep", "a number of files", &flags->keep_count, error) &&
           ((flags->every_seconds >= 1 && flags->every_seconds <= DAY) ||
            fail_with(error, ERROR_USAGE, "--every takes from a second to a day"));
}

static bool read_pids(char **lists, GArray *pids, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (; lists && *lists; lists++) {
        /* pidof and pgrep part their numbers with spaces and new lines. */
        g_auto(GStrv) words = g_strsplit_set(**lists ? *lists : ",", ", \n", -1);
        for (char **word = words; *word; word++) {
            guint64 pid = 0;
            if (!g_ascii_string_to_unsigned(*word, 10, 1, G_MAXINT32, &pid, NULL))
                return fail_with(error, ERROR_USAGE,
                                 "-p takes process numbers, such as 4242 or 4242,4243, not '%s'",
                                 *lists);
            if (g_hash_table_add(seen, GSIZE_TO_POINTER(pid)))
                g_array_append_vals(pids, &(pid_t){(pid_t)pid}, 1);
        }
    }
    return true;
}

bool record_flags_apply(struct record_flags *flags, char **argv, struct probe_options *options,
                        GError **error) {
    *options = (struct probe_options){.argv = *argv ? argv : NULL,
                                      .cgroup = flags->cgroups ? *flags->cgroups : NULL,
                                      .source = flags->source,
                                      .transport = flags->transport,
                                      .no_watch = flags->no_watch,
                                      .keep_arguments = flags->keep_arguments,
                                      .frame_function = flags->frame,
                                      .needs_real_time = flags->frame || flags->every,
                                      .geometry = geometry_of_this_machine()};
    if (flags->cgroups && flags->cgroups[1])
        return fail_with(error, ERROR_USAGE,
                         "--cgroup takes one cgroup; for several, name the one above them");
    if (flags->frame && !*flags->frame)
        return fail_with(error, ERROR_USAGE, "--frame takes a function's name, such as Game::tick");
    guint64 frequency = 0;
    flags->pids = g_array_new(false, false, sizeof(pid_t));
    if (!read_pids(flags->pid_lists, flags->pids, error) ||
        !read_count(flags->frequency, "-F", "a rate such as 997", &frequency, error))
        return false;
    options->pids = (const pid_t *)(void *)flags->pids->data;
    options->pid_count = flags->pids->len;
    options->frequency = frequency;
    return read_seconds(flags->duration, "-d", &options->duration, error) &&
           read_rotation(flags, error) &&
           geometry_apply_flags(&options->geometry, &flags->geometry, error) &&
           probe_check(options, error);
}

const char *record_flags_output(const struct record_flags *flags) {
    return flags->output ? flags->output : RECORDING_DEFAULT_PATH;
}

void record_flags_clear(struct record_flags *flags) {
    g_free(flags->source);
    g_free(flags->transport);
    g_free(flags->output);
    g_free(flags->frequency);
    g_free(flags->duration);
    g_free(flags->frame);
    g_free(flags->every);
    g_free(flags->keep);
    g_strfreev(flags->pid_lists);
    g_strfreev(flags->cgroups);
    g_clear_pointer(&flags->pids, g_array_unref);
    geometry_flags_clear(&flags->geometry);
}
