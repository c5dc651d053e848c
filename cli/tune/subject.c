#include "cli/tune/subject.h"

#include "cli/command.h"
#include "cli/meter.h"
#include "cli/patch/sources.h"
#include "cli/recorder.h"
#include "cli/tune/child.h"
#include "core/recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/wait.h>

enum { LOG_LINES_SHOWN = 20, LOG_BYTES_READ = 8192 };
enum { TIMEOUT_FACTOR = 10, TIMEOUT_SECONDS_MIN = 10 };
/* Before a difference in the output is believed, the old program gets this many runs to show it. */
enum { RUNS_TO_LEARN = 4 };

static void close_fd(int *fd) {
    if (*fd >= 0)
        close(*fd);
}
#define SCOPED_FD __attribute__((cleanup(close_fd))) int

static int open_scratch(GError **error) {
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("dodprof-XXXXXX", &path, error);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static GBytes *scratch_content(int fd, GError **error) {
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, error);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

static void show_log_end(int fd) {
    char text[LOG_BYTES_READ + 1] = "";
    off_t size = lseek(fd, 0, SEEK_END);
    if (pread(fd, text, LOG_BYTES_READ, MAX(size - LOG_BYTES_READ, 0)) <= 0)
        return;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
    for (guint count = g_strv_length(lines), i = count - MIN(count, LOG_LINES_SHOWN); i < count;
         i++)
        command_say("| %s", g_strdelimit(lines[i], "\t", ' '));
}

bool subject_build(const struct subject *subject, GError **error) {
    SCOPED_FD log = open_scratch(error);
    struct child_outcome outcome;
    if (log < 0 ||
        !child_run((char *[]){"/bin/sh", "-c", (char *)subject->build_command, NULL},
                   &(struct child_options){.input_fd = -1, .output_fd = log, .error_fd = log},
                   &outcome, error))
        return false;
    if (outcome.wait_status == 0)
        return true;
    show_log_end(log);
    g_autofree char *status = child_describe_status(outcome.wait_status);
    return fail(error, "the build failed with %s", status);
}

static int open_input(const struct subject *subject, GError **error) {
    const char *path = subject->input_path ? subject->input_path : "/dev/null";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        (void)fail(error, "cannot open %s: %s; check --stdin", path, g_strerror(errno));
    return fd;
}

/* Returns what it printed. */
static GBytes *run_once(const struct subject *subject, unsigned seconds_max,
                        struct child_outcome *outcome, GError **error) {
    SCOPED_FD input = open_input(subject, error);
    SCOPED_FD output = input < 0 ? -1 : open_scratch(error);
    struct child_options options = {input, output, -1, seconds_max, false};
    if (output < 0 || !child_run(subject->probe.argv, &options, outcome, error))
        return NULL;
    return scratch_content(output, error);
}

static void add_binary(GPtrArray *binaries, const char *file) {
    g_autofree char *path = file && *file == '/' ? realpath(file, NULL) : NULL;
    if (path && !is_system_file(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        !g_ptr_array_find_with_equal_func(binaries, path, g_str_equal, NULL))
        g_ptr_array_add(binaries, g_steal_pointer(&path));
}

/* Returns what the program printed. */
static GBytes *record_into(const struct subject *subject, const char *path,
                           struct baseline *baseline, GError **error) {
    SCOPED_FD input = open_input(subject, error);
    SCOPED_FD output = input < 0 ? -1 : open_scratch(error);
    if (output < 0)
        return NULL;
    struct probe_options options = subject->probe;
    options.input_fd = input;
    options.output_fd = output;
    struct probe_outcome outcome;
    baseline->profile = recorder_run(&options, path, &outcome, error);
    interrupts_note(outcome.signal);
    if (!baseline->profile || !interrupts_check(error))
        return NULL;
    baseline->wait_status = outcome.wait_status;

    SCOPED(recording) recording = recording_read(path, error);
    if (!recording)
        return NULL;
    ARRAY_EACH(struct module, module, recording->modules) {
        add_binary(baseline->binaries, module->path);
    }
    return scratch_content(output, error);
}

static GBytes *record(const struct subject *subject, struct baseline *baseline, GError **error) {
    g_autofree char *folder = g_dir_make_tmp("dodprof-XXXXXX", error);
    if (!folder)
        return NULL;
    g_autofree char *path = g_build_filename(folder, "baseline.data", NULL);
    GBytes *output = record_into(subject, path, baseline, error);
    unlink(path);
    rmdir(folder);
    return output;
}

static bool check_steady(const struct baseline *baseline, const struct child_outcome *outcome,
                         GBytes *output, GError **error) {
    g_autofree char *status = child_describe_status(outcome->wait_status);
    if (WIFSIGNALED(outcome->wait_status))
        return fail(error, "the unchanged program ends with %s; tune needs a run that finishes",
                    status);
    if (outcome->wait_status != baseline->wait_status)
        return fail(error, "the unchanged program's exit status differs from run to run; tune "
                           "needs a repeatable run");
    if (baseline->output && !expectation_learn(baseline->output, output))
        return fail(error, "the unchanged program's output differs from run to run; make it "
                           "repeatable, or give --ignore-output");
    return true;
}

struct baseline *baseline_take(const struct subject *subject, GError **error) {
    SCOPED(baseline) baseline = g_new0(struct baseline, 1);
    baseline->binaries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GBytes) recorded_output = record(subject, baseline, error);
    if (!recorded_output)
        return NULL;
    if (!subject->ignore_output)
        baseline->output = expectation_new(recorded_output);
    struct child_outcome outcome;
    g_autoptr(GBytes) output = run_once(subject, 0, &outcome, error);
    if (!output || !check_steady(baseline, &outcome, output, error))
        return NULL;
    baseline->seconds = outcome.seconds;
    return g_steal_pointer(&baseline);
}

void baseline_free(struct baseline *baseline) {
    profile_free(baseline->profile);
    g_ptr_array_unref(baseline->binaries);
    if (baseline->output)
        expectation_free(baseline->output);
    g_free(baseline);
}

struct comparison {
    const struct subject *subject;
    const struct baseline *baseline;
    const struct binaries *binaries;
};

static GBytes *run_version(const struct comparison *comparison, enum version version,
                           struct child_outcome *outcome, GError **error) {
    unsigned limit =
        TIMEOUT_SECONDS_MIN + (unsigned)(TIMEOUT_FACTOR * comparison->baseline->seconds);
    if (!binaries_install(comparison->binaries, version, error))
        return NULL;
    g_autoptr(GBytes) output = run_once(comparison->subject, limit, outcome, error);
    if (output && outcome->timed_out) {
        (void)fail(error, "the %s program had not finished after %u s",
                   version == VERSION_OLD ? "old" : "new", limit);
        return NULL;
    }
    return g_steal_pointer(&output);
}

static bool time_old(const struct comparison *comparison, double *seconds, GError **error) {
    struct child_outcome outcome = {0};
    g_autoptr(GBytes) output = run_version(comparison, VERSION_OLD, &outcome, error);
    *seconds = outcome.seconds;
    return output && check_steady(comparison->baseline, &outcome, output, error);
}

static bool time_new(const struct comparison *comparison, double *seconds, GError **error) {
    const struct baseline *baseline = comparison->baseline;
    struct child_outcome outcome;
    g_autoptr(GBytes) output = run_version(comparison, VERSION_NEW, &outcome, error);
    if (!output)
        return false;
    *seconds = outcome.seconds;
    if (outcome.wait_status != baseline->wait_status) {
        g_autofree char *old = child_describe_status(baseline->wait_status);
        g_autofree char *new = child_describe_status(outcome.wait_status);
        return fail(error, "the program ended with %s, and now ends with %s", old, new);
    }
    if (!baseline->output)
        return true;
    double unused;
    for (int run = 0; run < RUNS_TO_LEARN && !expectation_check(baseline->output, output, NULL);
         run++)
        if (!time_old(comparison, &unused, error))
            return false;
    return expectation_check(baseline->output, output, error);
}

/* The order within a pair is drawn by lot, so that no rhythm of the machine favours one side. */
static bool time_pair(const struct comparison *comparison, struct timings *timings,
                      GError **error) {
    double *old = &timings->old[timings->pairs], *new = &timings->new[timings->pairs];
    timings->pairs++;
    return g_random_boolean()
               ? time_old(comparison, old, error) && time_new(comparison, new, error)
               : time_new(comparison, new, error) && time_old(comparison, old, error);
}

bool subject_compare(const struct subject *subject, const struct baseline *baseline,
                     const struct binaries *binaries, struct speed_verdict *verdict,
                     GError **error) {
    struct comparison comparison = {subject, baseline, binaries};
    size_t pairs = subject->pairs ? subject->pairs : timings_pairs_for(baseline->seconds);
    struct timings timings = {0};
    struct meter meter;
    struct progress progress = meter_start(&meter, "timing old against new");
    bool timed = true;
    while (timed && timings.pairs < pairs && (subject->pairs || !timings_are_plain(&timings))) {
        progress.report(progress.context, (double)timings.pairs / (double)pairs);
        timed = time_pair(&comparison, &timings, error);
    }
    meter_finish(&meter);
    if (timed)
        *verdict = timings_judge(&timings);
    return timed;
}
