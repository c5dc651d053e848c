#include "cli/tune/child.h"

#include "probe/target/invoker.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_TO_EXIT = 2 };
enum { TIMEOUT_FACTOR = 10, TIMEOUT_SECONDS_MIN = 10 };

static volatile sig_atomic_t received, timed_out, terminal_is_lent;
static volatile sig_atomic_t running; /* as kill takes it: a process, or minus a group */

static void end_child(void) {
    if (running) {
        kill(running, SIGTERM);
        alarm(SECONDS_TO_EXIT);
    }
}

static void on_signal(int number) {
    int saved = errno;
    if (number == SIGALRM) {
        timed_out = true;
        if (running)
            kill(running, SIGKILL);
    } else if (!terminal_is_lent || (number != SIGINT && number != SIGQUIT)) {
        received = number;
        end_child();
    }
    errno = saved;
}

void interrupts_catch(void) {
    static const int numbers[] = {SIGINT,  SIGQUIT, SIGTERM, SIGHUP,  SIGPIPE,
                                  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (numbers[i] != SIGHUP || before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
}

void interrupts_note(int signal_number) {
    if (signal_number)
        received = signal_number;
}

int interrupts_received(void) {
    return received;
}

bool interrupts_check(GError **error) {
    return !received || fail_with(error, ERROR_CANCELLED, "interrupted");
}

struct setup {
    const struct invoker *invoker;
    bool own_group; /* so that all that it starts can be ended with it */
    bool traced;
};

static void set_up_child(void *context) {
    const struct setup *setup = context;
    if (setup->own_group)
        setpgid(0, 0);
    if (setup->invoker && !invoker_become(setup->invoker))
        _exit(126);
    /* A build that outlived a killed tune would race with the next one's undo. */
    if (setup->own_group)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (setup->traced)
        ptrace(PTRACE_TRACEME, 0, 0L, 0L);
}

static bool spawn(char **argv, const struct child_options *options, GPid *pid, GError **error) {
    SCOPED(invoker) invoker = invoker_find();
    g_auto(GStrv) environment =
        invoker ? invoker_environment(invoker, g_get_environ()) : g_get_environ();
    if (options->tunables)
        environment = g_environ_setenv(environment, "GLIBC_TUNABLES", options->tunables, true);
    struct setup setup = {invoker, !options->takes_terminal, options->written || options->commands};
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH;
    if (options->takes_terminal)
        return g_spawn_async(NULL, argv, environment, flags | G_SPAWN_CHILD_INHERITS_STDIN,
                             set_up_child, &setup, pid, error);
    flags |= (options->output_fd < 0 ? G_SPAWN_STDOUT_TO_DEV_NULL : 0) |
             (options->error_fd < 0 ? G_SPAWN_STDERR_TO_DEV_NULL : 0);
    return g_spawn_async_with_fds(NULL, argv, environment, flags, set_up_child, &setup, pid,
                                  options->input_fd, options->output_fd, options->error_fd, error);
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

static void reap(GPid pid, struct child_outcome *outcome) {
    struct rusage usage = {0};
    wait4(pid, &outcome->wait_status, 0, &usage);
    outcome->user_seconds = seconds_of(usage.ru_utime);
    outcome->kernel_seconds = seconds_of(usage.ru_stime);
    outcome->page_faults = usage.ru_minflt;
}

static bool run(char **argv, const struct child_options *options, struct child_outcome *outcome,
                GError **error) {
    GPid pid;
    fflush(stdout);
    if (!interrupts_check(error) || !spawn(argv, options, &pid, error))
        return false;
    /* Spawning returns at the exec, so the cost of forking this process is left out. */
    gint64 start = g_get_monotonic_time();
    timed_out = false;
    terminal_is_lent = options->takes_terminal;
    running = options->takes_terminal ? pid : -pid;
    alarm(options->seconds_max);
    if (received)
        end_child();

    if (options->written)
        *options->written = written_trace(pid);
    else if (options->commands)
        written_trace_commands(pid, options->commands);

    /* Its number stays its own until it is reaped. */
    siginfo_t info;
    TEMP_FAILURE_RETRY(waitid(P_PID, pid, &info, WEXITED | WNOWAIT));
    outcome->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (received)
        kill(running, SIGKILL);
    running = terminal_is_lent = 0;
    alarm(0);
    outcome->timed_out = timed_out;
    reap(pid, outcome);
    return interrupts_check(error);
}

struct call {
    char **argv;
    const struct child_options *options;
    struct child_outcome *outcome;
    GError **error;
};

static void *run_call(void *context) {
    const struct call *call = context;
    return GINT_TO_POINTER(run(call->argv, call->options, call->outcome, call->error));
}

bool child_run(char **argv, const struct child_options *options, struct child_outcome *outcome,
               GError **error) {
    if (!options->written && !options->commands)
        return run(argv, options, outcome, error);
    GThread *tracer =
        g_thread_try_new("tracer", run_call, &(struct call){argv, options, outcome, error}, error);
    return tracer && g_thread_join(tracer);
}

unsigned child_time_limit(double usual_seconds) {
    return TIMEOUT_SECONDS_MIN + (unsigned)(TIMEOUT_FACTOR * usual_seconds);
}

char *child_describe_status(int wait_status) {
    if (WIFSIGNALED(wait_status))
        return g_strdup_printf("signal %d (%s)", WTERMSIG(wait_status),
                               g_strsignal(WTERMSIG(wait_status)));
    return g_strdup_printf("exit status %d", WEXITSTATUS(wait_status));
}
