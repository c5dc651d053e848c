#include "probe/live/perf_open.h"

#include "core/arch/architecture.h"
#include "probe/target/procfs.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PARANOID_OWN_PROCESSES = 2 };

struct perf_event_attr perf_dummy_event(void) {
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .disabled = true,
                                    .exclude_kernel = true,
                                    .exclude_hv = true};
}

struct perf_event_attr perf_breakpoint_event(uint64_t ip) {
    return (struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                    .bp_type = HW_BREAKPOINT_X,
                                    .bp_addr = ip,
                                    .bp_len = host_architecture->breakpoint_length,
                                    .sample_period = 1,
                                    .disabled = true,
                                    .exclude_kernel = true,
                                    .exclude_hv = true};
}

int perf_open(struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd) {
    attr->size = sizeof *attr;
    attr->use_clockid = true;
    attr->clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, attr, tid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

bool perf_open_try(struct perf_event_attr attr, pid_t tid, int cpu, GError **error) {
    attr.disabled = true;
    int fd = perf_open(&attr, tid, cpu, -1);
    if (fd < 0)
        return perf_open_refusal(errno, 0, error);
    close(fd);
    return true;
}

/* The limit holds for each tick, in which a rate just under it may round up. */
uint32_t rate_within_limit(uint32_t usual, long limit) {
    return (uint32_t)CLAMP((limit / 2 - 1) | 1, 1, usual);
}

/* Root lacks a right only in a container. Debian's and Ubuntu's levels ask for CAP_SYS_ADMIN. */
const char *privilege_remedy(bool is_root, long paranoid) {
    if (!is_root)
        return "use sudo";
    return paranoid > PARANOID_OWN_PROCESSES
               ? "start the container with --cap-add SYS_ADMIN, or attach from its host"
               : "start the container with --cap-add PERFMON --cap-add BPF";
}

static bool refuse_permission(int cause, pid_t attached, GError **error) {
    long paranoid = procfs_number(PARANOID_SETTING, PARANOID_OWN_PROCESSES);
    bool is_root = geteuid() == 0;
    if (attached)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "no permission to sample process %d, which is another user's or has "
                         "changed its privileges; %s",
                         attached,
                         is_root ? "start the container with --cap-add SYS_PTRACE" : "use sudo");
    if (cause == EACCES && paranoid > PARANOID_OWN_PROCESSES)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "perf_event_paranoid is %ld, which forbids sampling; %s, or run %s "
                         "kernel.perf_event_paranoid=2",
                         paranoid, privilege_remedy(is_root, paranoid),
                         is_root ? "there: sysctl" : "sudo sysctl");
    return fail_with(error, ERROR_UNAVAILABLE, "perf events are not permitted; %s%s",
                     is_root ? "" : "use sudo; if this is a container, ",
                     privilege_remedy(true, paranoid));
}

bool perf_open_refusal(int cause, pid_t attached, GError **error) {
    switch (cause) {
    case EACCES:
    case EPERM:
        return refuse_permission(cause, attached, error);
    case EMFILE:
    case ENFILE:
        return fail(error, "too few file descriptors for the perf events; raise ulimit -n");
    case ESRCH:
        return fail(error, "the target exited before it could be sampled; start it again");
    case ENOSYS:
        return fail_with(error, ERROR_UNAVAILABLE,
                         "this kernel or sandbox has no perf events; use --source sim");
    default:
        return fail_with(error, ERROR_UNAVAILABLE,
                         "the kernel refused the perf event: %s; see dodprof doctor",
                         g_strerror(cause));
    }
}

GArray *cpu_list_parse(const char *list) {
    enum { CPUS_MAX = 1 << 16 };
    GArray *cpus = g_array_new(false, false, sizeof(int));
    for (char *rest = (char *)list; g_ascii_isdigit(*rest); rest += *rest == ',') {
        long first = strtol(rest, &rest, 10);
        long last = *rest == '-' ? strtol(rest + 1, &rest, 10) : first;
        for (long cpu = first; cpu <= last && cpu < CPUS_MAX; cpu++)
            g_array_append_vals(cpus, &(int){(int)cpu}, 1);
    }
    return cpus;
}

GArray *cpu_list_online(void) {
    g_autofree char *list = NULL;
    if (!g_file_get_contents("/sys/devices/system/cpu/online", &list, NULL, NULL))
        list = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    return cpu_list_parse(list);
}
