#include "probe/target/launch.h"

#include "core/code/binary.h"
#include "probe/target/invoker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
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
    SCOPED(binary) binary = cause == ENOEXEC ? binary_open(path, NULL) : NULL;
    if (binary && binary_architecture(binary) != host_architecture)
        return g_strdup_printf(
            "it is built for %s; record it on such a machine, and report it here",
            binary_architecture(binary)->name);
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

/* A signal that comes first is passed on, and an exit is left to be waited for. */
static void pause_at_exec(pid_t child, struct launch_pause pause) {
    siginfo_t stop = {0};
    if (TEMP_FAILURE_RETRY(waitid(P_PID, child, &stop, WEXITED | WSTOPPED | WNOWAIT)) != 0 ||
        stop.si_code != CLD_TRAPPED)
        return;
    long event = stop.si_status >> 8;
    if (event == PTRACE_EVENT_EXEC)
        pause.call(pause.context);
    ptrace(PTRACE_DETACH, child, 0L, event ? 0L : (long)stop.si_status);
}

bool launch_release(pid_t child, int gate, const char *path, struct launch_pause pause, int *cause,
                    GError **error) {
    struct stat status;
    /* A traced program would not get its owner's rights. */
    bool is_traced = pause.call && stat(path, &status) == 0 &&
                     !(status.st_mode & (S_ISUID | S_ISGID)) &&
                     ptrace(PTRACE_SEIZE, child, 0L, (long)PTRACE_O_TRACEEXEC) == 0;
    /* A child that a signal has killed already is reported by its exit status. */
    send(gate, "", 1, MSG_NOSIGNAL);
    if (is_traced)
        pause_at_exec(child, pause);
    if (TEMP_FAILURE_RETRY(recv(gate, cause, sizeof *cause, MSG_WAITALL)) != sizeof *cause)
        return true;
    return refuse(path, *cause, error);
}
