/* Picks the command. A first word that names none is a program, for the command with no name. */
#include "cli/options/command.h"
#include "cli/options/suggest.h"
#include "cli/run/out_of_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern const struct command command_profile, command_record, command_report, command_top,
    command_patch, command_tune, command_diff, command_layout, command_kernels, command_doctor;

/* In the order of --help. */
static const struct command *const commands[] = {&command_profile,
                                                 &command_record,
                                                 &command_report,
                                                 &command_top,
                                                 &command_patch,
                                                 &command_tune,
                                                 &command_diff,
                                                 &command_layout,
                                                 &command_kernels,
                                                 &command_doctor,
                                                 NULL};

static const struct command *find_command(const char *name) {
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

static const char *likely_command(const char *word) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct command *const *command = commands; *command; command++)
        g_ptr_array_add(names, (char *)(*command)->name);
    return suggest_among(word, names);
}

static bool may_be_program(const char *word) {
    g_autofree char *found = g_find_program_in_path(word);
    return found || *word == '-' || strchr(word, '/') ||
           g_file_test(word, G_FILE_TEST_IS_EXECUTABLE);
}

static int show_help(const char *name) {
    const struct command *command = find_command(name);
    if (command)
        return command->run(2, (char *[]){"dodprof", "--help", NULL});
    command_say("there is no command '%s'; dodprof --help lists them", name);
    return EXIT_USAGE;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        command_say("name a program to profile, as in dodprof ./game; see dodprof --help");
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (g_str_equal(word, "--version") || g_str_equal(word, "-V"))
        return puts("dodprof " VERSION) == EOF;
    if (g_str_equal(word, "help"))
        return show_help(argc > 2 ? argv[2] : "");
    if (*word && find_command(word))
        return find_command(word)->run(argc - 1, argv + 1);
    const char *likely = may_be_program(word) ? NULL : likely_command(word);
    if (!likely)
        return find_command("")->run(argc, argv);
    command_say("'%s' is neither a command nor a program; did you mean dodprof %s?", word, likely);
    return EXIT_USAGE;
}

/* Otherwise a recording could get a closed stream's number, and messages would be written into it.
 * The stand-ins fail as closed streams do, and a target does not inherit them. */
static void reserve_closed_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)!open("/", O_PATH | O_CLOEXEC);
}

static void do_nothing(G_GNUC_UNUSED int number) {}

/* Makes a write past `ulimit -f` an ordinary error. A target does not inherit a handler. */
static void survive_size_limit(void) {
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv) {
    reserve_closed_streams();
    survive_size_limit();
    out_of_memory_catch();
    setlocale(LC_CTYPE, "");
    command_list_in_help(commands);
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (status == EXIT_SUCCESS)
        command_say("the output is incomplete: %s", g_strerror(errno));
    return status == EXIT_SUCCESS ? EXIT_FAILURE : status;
}
