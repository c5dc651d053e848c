#include "cli/tune/versions.h"

/* Before a difference in the output is believed, the old program gets this many runs to show it. */
enum { RUNS_TO_LEARN = 4 };
/* The weight of the latest run in the time that the next is expected to take. */
static const double LATEST_WEIGHT = 0.25;

static struct run_result *run_version(const struct versions *versions, struct version version,
                                      bool traced, GError **error) {
    const struct baseline *baseline = versions->baseline;
    unsigned limit =
        child_time_limit(traced ? baseline->traced_seconds : baseline->outcome.seconds);
    gint64 start = g_get_monotonic_time();
    if (versions->binaries && !snapshot_install(versions->binaries, version.binaries, error))
        return NULL;
    struct subject subject = *versions->subject;
    subject.tunables = version.tunables;
    SCOPED(run_result) run = subject_run(&subject, traced, limit, error);
    if (run && run->outcome.timed_out) {
        (void)fail(error, "the %s program had not finished after %u s",
                   version.binaries == VERSION_OLD && !version.tunables ? "old" : "new", limit);
        return NULL;
    }
    double *expected = &versions->countdown->run_seconds;
    *expected += traced ? 0 : LATEST_WEIGHT * (seconds_since(start) - *expected);
    return g_steal_pointer(&run);
}

static bool run_old(const struct versions *versions, bool traced, double *seconds, GError **error) {
    SCOPED(run_result)
    run = run_version(versions, (struct version){VERSION_OLD, NULL}, traced, error);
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
bool version_compare_files(const struct versions *versions, struct version version,
                           GError **error) {
    if (versions->subject->ignore_output)
        return true;
    g_autoptr(GPtrArray) paths = behaviour_paths(versions->baseline->behaviour);
    SCOPED(snapshot) files = snapshot_take(paths, error);
    if (!files)
        return false;
    SCOPED(run_result) run = run_version(versions, version, true, error);
    snapshot_keep(files, VERSION_NEW);
    return snapshot_restore(files, run ? error : NULL) && run &&
           behaves_alike(versions, run, error);
}

bool version_time(const struct versions *versions, struct version version, double *seconds,
                  GError **error) {
    SCOPED(run_result) run = run_version(versions, version, false, error);
    *seconds = run ? run->outcome.seconds : 0;
    return run && behaves_alike(versions, run, error);
}

/* The order within a pair is drawn by lot, so that no rhythm of the machine favours one side. */
static bool time_pair(const struct versions *versions, struct version version,
                      struct timings *timings, GError **error) {
    double *old = &timings->old[timings->pairs], *new = &timings->new[timings->pairs];
    timings->pairs++;
    return g_random_boolean()
               ? run_old(versions, false, old, error) && version_time(versions, version, new, error)
               : version_time(versions, version, new, error) &&
                     run_old(versions, false, old, error);
}

size_t versions_pairs(const struct versions *versions) {
    return versions->subject->pairs ?: timings_pairs_for(versions->baseline->outcome.seconds);
}

static void show_progress(const struct versions *versions, size_t pairs_left) {
    countdown_show(versions->countdown, "timing old against new",
                   (struct workload){.runs = 2 * pairs_left});
}

bool versions_compare(const struct versions *versions, struct version new,
                      struct speed_verdict *verdict, GError **error) {
    size_t pairs = versions_pairs(versions);
    struct timings timings = {0};
    versions->countdown->later = (struct workload){0};
    show_progress(versions, pairs);
    bool timed = version_compare_files(versions, new, error);
    while (timed && timings.pairs < pairs) {
        show_progress(versions, pairs - timings.pairs);
        timed = time_pair(versions, new, &timings, error);
        pairs = versions->subject->pairs ?: timings_pairs_wanted(&timings, pairs);
    }
    if (timed)
        *verdict = timings_judge(&timings);
    return timed;
}
