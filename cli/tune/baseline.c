#include "cli/tune/baseline.h"

#include "cli/run/load.h"
#include "cli/run/machine_speeds.h"
#include "cli/tune/dialogue.h"
#include "core/base/paths.h"
#include "rewrite/files/sources.h"

#include <fcntl.h>
#include <stdlib.h>

static void add_binary(GPtrArray *binaries, const char *file) {
    g_autofree char *path = file && *file == '/' ? realpath(file, NULL) : NULL;
    if (path && !path_is_system_binary(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        !g_ptr_array_find_with_equal_func(binaries, path, g_str_equal, NULL))
        g_ptr_array_add(binaries, g_steal_pointer(&path));
}

static bool record(const struct subject *subject, struct baseline *baseline, GError **error) {
    SCOPED_FD input = subject_open_input(subject, error);
    SCOPED_FD output = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (input < 0)
        return false;
    struct probe_options options = subject->probe;
    options.landing = machine_landing();
    options.input_fd = input;
    options.output_fd = output;
    struct probe_outcome outcome = {0};
    SCOPED(recording) recording = recording_new();
    bool ran = probe_run(&options, recording_sink(recording), &outcome, error);
    interrupts_note(outcome.signal);
    if (!ran || !interrupts_check(error))
        return false;
    ARRAY_EACH(struct module, module, recording->modules) {
        add_binary(baseline->binaries, module->path);
    }
    baseline->profile = load_analysis(recording, NULL, error);
    return baseline->profile;
}

static bool observe(const struct subject *subject, struct baseline *baseline, bool traced,
                    GError **error) {
    SCOPED(run_result) run = subject_run(subject, traced, 0, error);
    if (!run)
        return false;
    if (traced)
        baseline->traced_seconds = run->outcome.seconds;
    else
        baseline->outcome = run->outcome;
    return behaviour_learn(baseline->behaviour, run, error);
}

/* Twice, to see what varies. */
static bool observe_all(const struct subject *subject, struct baseline *baseline, GError **error) {
    for (int run = 0; run < 2; run++)
        if (!observe(subject, baseline, false, error))
            return false;
    if (!subject->check_command && !behaviour_repeats_stdout(baseline->behaviour))
        return fail(error, "the unchanged program's output differs from run to run; make it "
                           "repeatable, or give --check or --ignore-output");
    return !behaviour_writes_files(baseline->behaviour) || observe(subject, baseline, true, error);
}

struct baseline *baseline_take(const struct subject *subject, GError **error) {
    SCOPED(baseline) baseline = g_new0(struct baseline, 1);
    baseline->binaries = g_ptr_array_new_with_free_func(g_free);
    baseline->behaviour = behaviour_new(!subject->ignore_output);
    /* The traced run is the first, as some files are written only where they are missing. */
    if (!subject->ignore_output && !observe(subject, baseline, true, error))
        return NULL;
    return record(subject, baseline, error) && observe_all(subject, baseline, error)
               ? g_steal_pointer(&baseline)
               : NULL;
}

void baseline_free(struct baseline *baseline) {
    g_clear_pointer(&baseline->profile, profile_free);
    g_ptr_array_unref(baseline->binaries);
    behaviour_free(baseline->behaviour);
    g_free(baseline);
}

void baseline_tell_what_is_compared(const struct subject *subject,
                                    const struct baseline *baseline) {
    g_autofree char *compared = behaviour_describe(baseline->behaviour);
    dialogue_tell("Compared: %s%s.", subject->check_command ? "the result of --check, " : "",
                  compared);
}

const char *baseline_lack_of_evidence(const struct subject *subject,
                                      const struct baseline *baseline) {
    return subject->check_command ? NULL : behaviour_lack_of_evidence(baseline->behaviour);
}
