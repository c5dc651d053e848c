#include "cli/options/command.h"

#include "cli/options/meter.h"
#include "cli/options/suggest.h"
#include "core/base/text.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static const struct command *const *listed_commands;

void command_list_in_help(const struct command *const *commands) {
    listed_commands = commands;
}

static char *summary_of(const struct command *command) {
    GString *summary = g_string_new(command->summary);
    if (*command->name || !listed_commands)
        return g_string_free(summary, false);
    g_string_append(
        summary, "\nIf the program has a command's name, write dodprof -- NAME or dodprof ./NAME."
                 "\n\nCommands (dodprof COMMAND --help tells more):");
    for (const struct command *const *listed = listed_commands; *listed; listed++) {
        int length = (int)strcspn((*listed)->summary, "\n");
        length -= (*listed)->summary[length - 1] == '.';
        if (*(*listed)->name)
            g_string_append_printf(summary, "\n  %-9s %.*s", (*listed)->name, length,
                                   (*listed)->summary);
    }
    g_string_append(summary, "\n\ndodprof --version prints the version.");
    return g_string_free(summary, false);
}

/* GLib tells the option only in its message. */
static bool fail_on_option(const GError *cause, const GOptionEntry *entries, GError **error) {
    const char *typed = strchr(cause->message, '-'), *likely = NULL;
    if (typed && g_error_matches(cause, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION)) {
        typed += strspn(typed, "-");
        g_autofree char *name = g_strndup(typed, strcspn(typed, "="));
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        g_ptr_array_add(names, "help");
        for (; entries && entries->long_name; entries++)
            if (!(entries->flags & G_OPTION_FLAG_HIDDEN))
                g_ptr_array_add(names, (char *)entries->long_name);
        likely = suggest_among(name, names);
    }
    g_autofree char *what = g_strdup(cause->message);
    *what = g_ascii_tolower(*what);
    if (g_error_matches(cause, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        what[strcspn(what, "=")] = '\0'; /* it may be the program's, with a secret */
    if (likely)
        return fail_with(error, ERROR_USAGE, "%s; did you mean --%s?", what, likely);
    return fail_with(error, ERROR_USAGE, "%s; see %s --help", what, g_get_prgname());
}

bool command_parse(const struct command *command, const GOptionEntry *entries, bool stop_at_program,
                   int *argc, char ***argv, GError **error) {
    g_autofree char *program = g_strconcat("dodprof ", command->name, NULL);
    g_autofree char *summary = summary_of(command);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_set_prgname(g_strchomp(program));
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    g_option_context_set_strict_posix(context, stop_at_program);
    if (entries)
        g_option_context_add_main_entries(context, entries, NULL);

    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, argc, argv, &cause))
        return fail_on_option(cause, entries, error);
    if (*argc > 1 && strcmp((*argv)[1], "--") == 0) {
        (*argv)[1] = (*argv)[0];
        ++*argv;
        --*argc;
    }
    return true;
}

void command_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_printable(raw);
    meter_erase();

    /* A message that nobody reads must not end a recording. Ignoring the signal instead would pass
     * on to the target, and keep `dodprof report | head` from ending quietly. */
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    if (fprintf(stderr, "dodprof: %s\n", safe) < 0)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

int command_fail(const GError *error) {
    command_say("%s", error->message);
    return g_error_matches(error, DODPROF_ERROR, ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILURE;
}
