#include "cli/command.h"

#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>

bool command_parse(const struct command *command, const GOptionEntry *entries, bool stop_at_program,
                   int *argc, char ***argv, GError **error) {
    g_autofree char *program = g_strconcat("dodprof ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_set_prgname(g_strchomp(program));
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, examples);
    g_option_context_set_strict_posix(context, stop_at_program);
    if (entries)
        g_option_context_add_main_entries(context, entries, NULL);

    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, argc, argv, &cause))
        return fail_with(error, ERROR_USAGE, "%s; see %s --help", cause->message, program);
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
    fprintf(stderr, "dodprof: %s\n", safe);
}

int command_fail(const GError *error) {
    command_say("%s", error->message);
    return g_error_matches(error, DODPROF_ERROR, ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILURE;
}
