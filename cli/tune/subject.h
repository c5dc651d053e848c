/* The program being tuned: building it, profiling it, and timing two versions of it. */
#pragma once
#include "cli/tune/binaries.h"
#include "cli/tune/expectation.h"
#include "cli/tune/verdict.h"
#include "core/profile/profile.h"
#include "probe/probe.h"

struct subject {
    const char *build_command;
    const char *input_path; /* its stdin in every run; NULL for none */
    bool ignore_output;
    size_t pairs; /* 0 to choose by its running time */
    struct probe_options probe;
};

/* The subject as it is before a change. */
struct baseline {
    struct profile *profile;
    GPtrArray *binaries;        /* the paths of those that a build may replace */
    struct expectation *output; /* NULL if it is ignored */
    int wait_status;
    double seconds;
};

/* On failure it shows the end of the build's output. */
bool subject_build(const struct subject *subject, GError **error);

struct baseline *baseline_take(const struct subject *subject, GError **error);
void baseline_free(struct baseline *baseline);
DEFINE_SCOPED(baseline, baseline_free)

/* Runs old and new in interleaved pairs. Fails if the new one behaves differently. Either version
 * may be left installed. */
bool subject_compare(const struct subject *subject, const struct baseline *baseline,
                     const struct binaries *binaries, struct speed_verdict *verdict,
                     GError **error);
