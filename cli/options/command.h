/* A subcommand, and what all of them share. Each lives in cli/cmd_NAME.c as command_NAME. */
#pragma once
#include "core/base/error.h"

enum { EXIT_USAGE = 2 };

struct command {
    const char *name;
    const char *arguments; /* for the usage line: "BINARY TYPE" */
    const char *summary;
    const char *examples; /* indented lines for --help */
    /* argv[0] is the command's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
};

/* Takes the options out of argv, or answers --help and exits. With `stop_at_program`, the options
 * end at the first other word, since the rest is a program's own. `entries` may be NULL. */
bool command_parse(const struct command *command, const GOptionEntry *entries, bool stop_at_program,
                   int *argc, char ***argv, GError **error);

/* The command with no name lists these in its help. Borrows the NULL-terminated list. */
void command_list_in_help(const struct command *const *commands);

/* Prints the error, and returns the exit status that goes with it. */
int command_fail(const GError *error);
/* One line on stderr, after "dodprof: ", made printable. */
void command_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
