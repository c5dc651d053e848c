#include "probe/target/launch.h"

#include "probe/target/invoker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { EXIT_NOT_RUN = 127 };

static char *advice_for(const char *path, int cause) {
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    bool bare = !strchr(path, '/');
    if (cause == ENOENT && bare && exists)
        return g_strdup_printf("it is not in PATH; write ./%s for the one in this folder", path);
    if (cause == ENOENT && bare)
        return g_strdup("no such program in PATH, and no such command; see dodprof --help");
    if (cause == ENOENT && exists)
        return g_strdup("its interpreter or loader is missing; check its #! line, or run ldd");
    if (cause == ENOENT)
        return g_strdup("no such file; check the path");
    if (cause == EISDIR)
        return g_strdup("it is a folder; name the program in it");
    if (cause == EACCES)
        return g_strdup("permission denied; check its mode (chmod +x) and that of its folders");
    if (cause == ENOEXEC)
        return g_strdup("it is not a program for this machine; a script needs a #! line");
    return g_strdup(g_strerror(cause));
}

static bool refuse(const char *path, int cause, GError **error) {
    g_autofree char *advice = advice_for(path, cause);
    /* A word that names no file may be an assignment, or a whole command line in quotes. */
    size_t shown = g_file_test(path, G_FILE_TEST_EXISTS) ? strlen(path) : strcspn(path, "= ");
    if (path[shown] && cause == ENOENT)
        return fail(error,
                    "cannot run %.*s...: no such file; check the path, give arguments as separate "
                    "words, and set variables before dodprof",
                    (int)shown + 1, path);
    return fail(error, "cannot run %s: %s", path, advice);
}

char *launch_find(const char *word, int *cause, GError **error) {
    char *path = NULL;
    if (!strchr(word, '/')) {
        path = g_find_program_in_path(word);
        *cause = path ? 0 : ENOENT;
    } else if (g_file_test(word, G_FILE_TEST_IS_DIR)) {
        *cause = EISDIR;
    } else if (access(word, X_OK) != 0) {
        *cause = errno;
    } else {
        path = g_strdup(word);
    }
    if (!path)
        refuse(word, *cause, error);
    return path;
}

static bool prepare_child(const struct launch *launch, const struct invoker *invoker) {
    return (!launch->input_fd || dup2(launch->input_fd, STDIN_FILENO) >= 0) &&
           (!launch->output_fd || dup2(launch->output_fd, STDOUT_FILENO) >= 0) &&
           (launch->shared_fd < 0 || fcntl(launch->shared_fd, F_SETFD, 0) == 0) &&
           (!invoker || invoker_become(invoker));
}

/* Another thread may have held a lock at the fork, so this makes system calls only. */
G_GNUC_NORETURN static void run_child(const struct launch *launch, const struct invoker *invoker,
                                      char **envp, int gate) {
    char go;
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
        _exit(EXIT_NOT_RUN);
    if (prepare_child(launch, invoker))
        execve(launch->path, launch->argv, envp);
    int cause = errno;
    send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(EXIT_NOT_RUN);
}

pid_t launch_hold(const struct launch *launch, int *gate, GError **error) {
    SCOPED(invoker) invoker = invoker_find();
    g_auto(GStrv) envp = launch->envp ? g_strdupv(launch->envp) : g_get_environ();
    if (invoker)
        envp = invoker_environment(invoker, envp);

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        (void)fail(error, "cannot start %s: %s; raise ulimit -n", launch->path, g_strerror(errno));
        return -1;
    }
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        run_child(launch, invoker, envp, ends[1]);
    }
    if (child < 0) {
        (void)fail(error, "cannot start %s: %s; check ulimit -u and free memory", launch->path,
                   g_strerror(errno));
        close(ends[0]);
    } else {
        *gate = ends[0];
    }
    close(ends[1]);
    return child;
}

bool launch_release(int gate, const char *path, int *cause, GError **error) {
    /* A child that a signal has killed already is reported by its exit status. */
    send(gate, "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(recv(gate, cause, sizeof *cause, MSG_WAITALL)) != sizeof *cause)
        return true;
    return refuse(path, *cause, error);
}
