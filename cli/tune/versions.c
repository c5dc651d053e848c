#include "cli/tune/versions.h"

#include "cli/options/meter.h"

/* Before a difference in the output is believed, the old program gets this many runs to show it. */
enum { RUNS_TO_LEARN = 4 };

struct versions {
    const struct subject *subject;
    const struct baseline *baseline;
    const struct snapshot *binaries;
};

static struct run_result *run_version(const struct versions *versions, enum version version,
                                      bool traced, GError **error) {
    const struct baseline *baseline = versions->baseline;
    unsigned limit = child_time_limit(traced ? baseline->traced_seconds : baseline->seconds);
    if (!snapshot_install(versions->binaries, version, error))
        return NULL;
    SCOPED(run_result) run = subject_run(versions->subject, traced, limit, error);
    if (run && run->outcome.timed_out) {
        (void)fail(error, "the %s program had not finished after %u s",
                   version == VERSION_OLD ? "old" : "new", limit);
        return NULL;
    }
    return g_steal_pointer(&run);
}

static bool run_old(const struct versions *versions, bool traced, double *seconds, GError **error) {
    SCOPED(run_result) run = run_version(versions, VERSION_OLD, traced, error);
    *seconds = run ? run->outcome.seconds : 0;
    return run && behaviour_learn(versions->baseline->behaviour, run, error);
}

static bool behaves_alike(const struct versions *versions, const struct run_result *run,
                          GError **error) {
    const struct behaviour *behaviour = versions->baseline->behaviour;
    if (!behaviour_check_status(behaviour, run, error))
        return false;
    double unused;
    for (int i = 0; i < RUNS_TO_LEARN && !behaviour_check_output(behaviour, run, NULL); i++)
        if (!run_old(versions, run->written != NULL, &unused, error))
            return false;
    return behaviour_check_output(behaviour, run, error);
}

/* What the new program wrote is put back at once, as it may be wrong, and may be read again. */
static bool writes_alike(const struct versions *versions, GError **error) {
    g_autoptr(GPtrArray) paths = behaviour_paths(versions->baseline->behaviour);
    SCOPED(snapshot) files = snapshot_take(paths, error);
    if (!files)
        return false;
    SCOPED(run_result) run = run_version(versions, VERSION_NEW, true, error);
    snapshot_find_changes(files);
    return snapshot_restore(files, run ? error : NULL) && run &&
           behaves_alike(versions, run, error);
}

static bool time_new(const struct versions *versions, double *seconds, GError **error) {
    SCOPED(run_result) run = run_version(versions, VERSION_NEW, false, error);
    *seconds = run ? run->outcome.seconds : 0;
    return run && behaves_alike(versions, run, error);
}

/* The order within a pair is drawn by lot, so that no rhythm of the machine favours one side. */
static bool time_pair(const struct versions *versions, struct timings *timings, GError **error) {
    double *old = &timings->old[timings->pairs], *new = &timings->new[timings->pairs];
    timings->pairs++;
    return g_random_boolean()
               ? run_old(versions, false, old, error) && time_new(versions, new, error)
               : time_new(versions, new, error) && run_old(versions, false, old, error);
}

bool versions_compare(const struct subject *subject, const struct baseline *baseline,
                      const struct snapshot *binaries, struct speed_verdict *verdict,
                      GError **error) {
    struct versions versions = {subject, baseline, binaries};
    size_t pairs = subject->pairs ? subject->pairs : timings_pairs_for(baseline->seconds);
    struct timings timings = {0};
    struct meter meter;
    struct progress progress = meter_start(&meter, "timing old against new");
    bool timed = subject->ignore_output || writes_alike(&versions, error);
    while (timed && timings.pairs < pairs && (subject->pairs || !timings_are_plain(&timings))) {
        progress.report(progress.context, (double)timings.pairs / (double)pairs);
        timed = time_pair(&versions, &timings, error);
    }
    meter_finish(&meter);
    if (timed)
        *verdict = timings_judge(&timings);
    return timed;
}
