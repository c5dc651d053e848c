/* Picks the command. A first word that names none is a program, for the command with no name. */
#include "cli/command.h"

#include <locale.h>
#include <stdio.h>

#define X(name) extern const struct command command_##name;
COMMANDS
#undef X
#define X(name) &command_##name,
static const struct command *const commands[] = {COMMANDS NULL};

static const struct command *find_command(const char *name) {
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    const struct command *command = argc > 1 ? find_command(argv[1]) : NULL;
    if (command)
        return command->run(argc - 1, argv + 1);
    command = find_command("");
    if (command && argc > 1)
        return command->run(argc, argv);
    fputs("usage: dodprof [OPTIONS] PROG [ARGS]\n", stderr);
    return EXIT_USAGE;
}
