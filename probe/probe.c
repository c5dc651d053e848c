#include "probe/probe.h"

#include "probe/live/frame_starts.h"
#include "probe/live/perf_open.h"
#include "probe/sources/hardware/hardware.h"
#include "probe/sources/sim/sim.h"
#include "probe/sources/timer/timer.h"
#include "probe/target/cgroup.h"
#include "probe/target/launch.h"
#include "probe/target/procfs.h"

#include <errno.h>
#include <sys/wait.h>

/* A timer sample costs microseconds, so above this the target would do little else. */
enum { FREQUENCY_MAX = 25000 };
enum { DURATION_MAX = 366 * 24 * 3600 };
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

/* Best first. */
static const struct method {
    const char *source, *transport_name;
    enum transport transport;
    bool (*record)(struct session *session, enum transport transport, GError **error);
} methods[] = {
    {"hardware", "bpf", TRANSPORT_BPF, hardware_record},
    {"hardware", "perf", TRANSPORT_PERF, hardware_record},
    {"timer", "bpf", TRANSPORT_BPF, timer_record},
    {"timer", "perf", TRANSPORT_PERF, timer_record},
    {"sim", "valgrind", TRANSPORT_VALGRIND, sim_record},
};

static bool is_auto(const char *choice) {
    return !choice || strcmp(choice, "auto") == 0;
}

static bool allows(const char *choice, const char *name) {
    return is_auto(choice) || strcmp(choice, name) == 0;
}

static bool check_choices(const struct probe_options *options, GError **error) {
    const char *source = options->source, *transport = options->transport;
    if (!allows(source, "hardware") && !allows(source, "timer") && !allows(source, "sim"))
        return fail_with(error, ERROR_USAGE,
                         "no source is called '%s'; use auto, hardware, timer or sim", source);
    if (!allows(transport, "bpf") && !allows(transport, "perf"))
        return fail_with(error, ERROR_USAGE, "no transport is called '%s'; use auto, bpf or perf",
                         transport);
    bool simulated = g_strcmp0(source, "sim") == 0;
    if (simulated && !options->argv)
        return fail_with(error, ERROR_USAGE,
                         "the sim source cannot attach; name a program for it to run");
    if (simulated && options->needs_real_time)
        return fail_with(error, ERROR_USAGE,
                         "the sim source has no real time for --frame or --every; use the timer");
    if (simulated && !is_auto(transport))
        return fail_with(error, ERROR_USAGE, "the sim source has no transport; drop --transport");
    return true;
}

bool probe_check(const struct probe_options *options, GError **error) {
    if (!!options->argv + !!options->pid_count + !!options->cgroup != 1)
        return fail_with(error, ERROR_USAGE,
                         "name either a program to run, processes with -p, or a --cgroup");
    if (options->cgroup && !*options->cgroup)
        return fail_with(error, ERROR_USAGE,
                         "--cgroup takes a path, a systemd unit or a container's id");
    long most = MIN(procfs_number(RATE_SETTING, FREQUENCY_MAX), FREQUENCY_MAX);
    if (options->frequency > most)
        return fail_with(error, ERROR_USAGE,
                         "%u Hz is too fast for this machine; use -F %ld or less",
                         options->frequency, most);
    if (!(options->duration >= 0 && options->duration <= DURATION_MAX))
        return fail_with(error, ERROR_USAGE, "-d takes a number of seconds, up to a year");
    return check_choices(options, error);
}

static bool record_best_method(struct session *session, GError **error) {
    const struct probe_options *options = session->options;
    g_autoptr(GError) refusal = NULL;
    for (const struct method *method = methods; method < methods + G_N_ELEMENTS(methods);
         method++) {
        if (!allows(options->source, method->source) ||
            !allows(options->transport, method->transport_name) ||
            (method->transport == TRANSPORT_VALGRIND &&
             (!session->program || options->needs_real_time)))
            continue;
        GError *cause = NULL;
        session->shortfall = refusal ? refusal->message : NULL;
        if (method->record(session, method->transport, &cause))
            return true;
        bool may_go_on = g_error_matches(cause, DODPROF_ERROR, ERROR_UNAVAILABLE);
        if (may_go_on && refusal && method->transport == TRANSPORT_VALGRIND)
            g_prefix_error(&cause, "%s. Nor can it be simulated: ", refusal->message);
        g_clear_error(&refusal);
        refusal = cause;
        if (!may_go_on)
            break;
    }
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

bool probe_run(const struct probe_options *given, struct record_sink sink,
               struct probe_outcome *outcome, GError **error) {
    *outcome = (struct probe_outcome){.wait_status = -1};
    struct probe_options options = *given;
    if (!options.geometry.line_size)
        options.geometry = geometry_of_this_machine();
    if (!probe_check(&options, error))
        return false;
    g_autofree char *program =
        options.argv ? launch_find(options.argv[0], &outcome->launch_errno, error) : NULL;
    g_autofree char *cgroup = options.cgroup ? cgroup_find(options.cgroup, error) : NULL;
    if ((options.argv && !program) || (options.cgroup && !cgroup))
        return false;
    options.cgroup = cgroup;
    if (program && options.frame_function &&
        !frame_function_check(program, options.frame_function, error))
        return false;
    for (size_t i = 0; i < options.pid_count && !options.resumes; i++)
        if (!procfs_check_process(options.pids[i], error))
            return false;

    struct session session = {
        .options = &options, .sink = sink, .outcome = outcome, .program = program};
    bool recorded = record_best_method(&session, error);
    g_free(session.command);
    return recorded;
}

int probe_exit_status(const struct probe_outcome *outcome) {
    int status = outcome->wait_status;
    if (outcome->launch_errno)
        return outcome->launch_errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    if (status == -1 || outcome->terminated)
        return EXIT_SUCCESS;
    return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}
