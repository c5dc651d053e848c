/* The program being tuned: building it, running the user's tests on it, and running it once. */
#pragma once
#include "cli/tune/child.h"
#include "probe/probe.h"

struct subject {
    const char *build_command;
    const char *check_command;  /* or NULL */
    unsigned check_seconds_max; /* 0 for no limit */
    const char *input_path;     /* its stdin in every run; NULL for none */
    bool ignore_output;
    size_t pairs; /* 0 to choose by its running time */
    struct probe_options probe;
    const char *tunables; /* GLIBC_TUNABLES for its runs and its check; NULL for our own */
};

struct run_result {
    struct child_outcome outcome;
    GBytes *out, *err;
    struct written *written; /* NULL unless the run was traced */
};

/* On failure, these two show the end of the command's output. */
bool subject_build(const struct subject *subject, GError **error);
bool subject_check(const struct subject *subject, GError **error);

int subject_open_input(const struct subject *subject, GError **error);
/* Tracing slows it down, so such a run is not for timing. */
struct run_result *subject_run(const struct subject *subject, bool traced, unsigned seconds_max,
                               GError **error);
void run_result_free(struct run_result *run);
DEFINE_SCOPED(run_result, run_result_free)
