#include "probe/survey.h"

#include "probe/bpf/programs.h"
#include "probe/sources/hardware/hardware.h"
#include "probe/sources/sim/sim.h"
#include "probe/sources/timer/timer.h"
#include "probe/watch/watchpoints.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool bpf_available(GError **error) {
    if (!timer_available(error))
        return false;
    SCOPED(programs) programs = programs_load(getpid(), true, error);
    return programs;
}

static bool watchpoints_available(GError **error) {
    if (!timer_available(error))
        return false;
    int cause = watchpoints_try();
    if (cause == ENOSPC)
        return fail(error, "all are in use; stop the debugger or profiler that holds them");
    return !cause || fail(error, "the kernel refused one: %s; use --source sim to confirm sharing",
                          g_strerror(cause));
}

static bool kernel_time_available(GError **error) {
    return timer_available(error) &&
           (timer_sees_kernel() ||
            fail(error,
                 "not permitted; use sudo, or run sudo sysctl kernel.perf_event_paranoid=1"));
}

static bool any_process_available(GError **error) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, held);
    return timer_available(error) &&
           (held[CAP_TO_INDEX(CAP_SYS_PTRACE)].effective & CAP_TO_MASK(CAP_SYS_PTRACE) ||
            fail(error, "-p works on your own processes only; %s",
                 geteuid() ? "use sudo" : "start the container with --cap-add SYS_PTRACE"));
}

static const struct check {
    const char *name;
    bool is_source;
    bool (*works)(GError **error);
    const char *gives;
} checks[] = {
    {"hardware", true, hardware_available, "measured latency, cache level and TLB misses"},
    {"timer through eBPF", true, bpf_available, "measured time at each field"},
    {"timer through a perf ring", true, timer_available, "measured time at each field"},
    {"sim", true, sim_available, "simulated, repeatable miss counts for a launched program"},
    {"watchpoints", false, watchpoints_available, "sharing is confirmed"},
    {"time in the kernel", false, kernel_time_available, "shown as a share of the run"},
    {"other users' processes", false, any_process_available, "-p can attach to them"},
};

static void capability_clear(void *capability) {
    g_free(((struct capability *)capability)->detail);
}

GArray *survey_machine(void) {
    GArray *found = g_array_new(false, false, sizeof(struct capability));
    g_array_set_clear_func(found, capability_clear);
    for (const struct check *check = checks; check < checks + G_N_ELEMENTS(checks); check++) {
        g_autoptr(GError) cause = NULL;
        bool works = check->works(&cause);
        struct capability capability = {check->name, check->is_source, works,
                                        g_strdup(works ? check->gives : cause->message)};
        g_array_append_val(found, capability);
    }
    return found;
}
