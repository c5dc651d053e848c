/* What a caller asks of the probe, what it hears meanwhile, and how the target ended. */
#pragma once
#include "core/code/file_set.h"

#include <gio/gio.h>
#include <sys/types.h>

/* Each callback may be NULL, and is called on the thread that runs the probe. */
struct probe_listener {
    /* One line for the user, such as the source that was taken. */
    void (*notice)(void *context, const char *line);
    /* About twice a second. False stops the sampling; a launched target then runs to its end. */
    bool (*tick)(void *context);
    /* The files of a module that paths do not lead to from here: they are deleted, replaced or in
     * a container. The set is borrowed for the call. */
    void (*hidden_files)(void *context, const struct file_set *set);
    /* A passing line of status, which the next replaces and NULL erases. */
    void (*progress)(void *context, const char *line);
    /* Code that is about to run for the first time, from a source that will count all its accesses.
     */
    void (*new_code)(void *context, const struct module *module, const struct mapping *mapping,
                     uint64_t address);
    void *context;
};

/* Zero is the default for every member. Give one of `argv`, `pids` and `cgroup`. */
struct probe_options {
    char **argv;
    const pid_t *pids; /* their descendants are included */
    size_t pid_count;
    const char *cgroup;    /* as cgroup_find takes it */
    bool resumes;          /* an earlier run, so some of `pids` may have exited since */
    const char *source;    /* "auto", "hardware", "timer" or "sim" */
    const char *transport; /* "auto", "bpf" or "perf" */
    uint32_t frequency;
    double duration;     /* seconds; a launched target is then terminated */
    bool no_watch;       /* set no watchpoints */
    bool keep_arguments; /* record the whole command line, and a title that the process takes */
    const char *frame_function; /* each call of it starts a frame */
    double file_seconds;  /* of each in a series, which must tell of the crashes in its time */
    bool needs_real_time; /* so the simulator will not do */
    struct geometry geometry;
    enum landing landing;    /* as measured, where the architecture does not tell */
    int input_fd, output_fd; /* in place of a launched target's stdin and stdout */
    /* Without this, SIGINT, SIGQUIT, SIGTERM and SIGHUP go to a launched target or end an attach,
     * for as long as the probe runs. */
    bool leave_signals;
    GCancellable *stop; /* ends the run as `duration` does, from any thread */
    struct probe_listener listener;
};

struct probe_outcome {
    int wait_status;  /* of a launched target; -1 after an attach, or if it never ran */
    bool terminated;  /* by `duration` or `stop`, so its status says nothing about it */
    int signal;       /* the last that the probe itself received, or 0 */
    int launch_errno; /* why the program could not be run, or 0 */
};
