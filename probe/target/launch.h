/* Starts a program in two steps, so that events can be opened on it before its first instruction.
 */
#pragma once
#include "core/base/error.h"

#include <sys/types.h>

struct launch {
    const char *path;
    char **argv;
    char **envp;             /* NULL for ours */
    int input_fd, output_fd; /* 0 to leave stdin and stdout */
    int shared_fd;           /* stays open in the program; or -1 */
};

/* The file that a shell would run for this word. On failure `*cause` is the errno. */
char *launch_find(const char *word, int *cause, GError **error);
/* Forks a child that waits at `*gate`, and exits if that is closed first. Returns -1 on failure. */
pid_t launch_hold(const struct launch *launch, int *gate, GError **error);
/* Called once the program is mapped, and before its first instruction. */
struct launch_pause {
    void (*call)(void *context); /* or NULL */
    void *context;
};
/* Returns once the program runs. On failure `*cause` is the errno. */
bool launch_release(pid_t child, int gate, const char *path, struct launch_pause pause, int *cause,
                    GError **error);
