#include "cli/run/recorder.h"

#include "analyzer/analyzer.h"
#include "cli/options/command.h"
#include "cli/options/meter.h"
#include "cli/run/excerpt.h"
#include "cli/run/head_start.h"
#include "cli/run/kept_files.h"
#include "cli/run/machine_speeds.h"
#include "core/base/text.h"
#include "core/profile/encoding.h"
#include "core/recording/reader.h"
#include "core/recording/writer.h"
#include "probe/target/invoker.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* After a briefer run, the machine is not measured. */
enum { MEASURED_RUN_US_MIN = 250000 };

struct recorder {
    const struct probe_options *options;
    struct recording_writer *writer; /* NULL when recording into memory */
    struct analyzer *analyzer;
    struct head_start *head_start; /* has the analyzer, unless NULL */
    GArray *hidden;                /* struct file_set, of an attach */
    bool progress_drawn;
};

static void on_progress(void *context, const char *line) {
    struct recorder *recorder = context;
    if (!isatty(STDERR_FILENO) || (!line && !recorder->progress_drawn))
        return;
    /* The cursor goes back to the margin, so that the target's own output overwrites the line. */
    fprintf(stderr, "\r%s%s\033[K\r", line ? "dodprof: " : "", line ? line : "");
    recorder->progress_drawn = line;
}

static void on_notice(void *context, const char *line) {
    const struct probe_listener *given = &((struct recorder *)context)->options->listener;
    on_progress(context, NULL);
    if (given->notice)
        given->notice(given->context, line);
    else
        command_say("%s", line);
}

static bool on_tick(void *context) {
    struct recorder *recorder = context;
    if (!recorder->writer || !recording_writer_failed(recorder->writer))
        return true;
    if (recorder->options->argv)
        on_notice(recorder, "sampling has stopped, as the file takes no more; the program runs on");
    return false;
}

static void on_hidden_files(void *context, const struct file_set *set) {
    struct recorder *recorder = context;
    g_clear_pointer(&recorder->head_start, head_start_free);
    analyzer_lend_files(recorder->analyzer, set);
    if (recorder->options->argv)
        return;
    struct file_set copy = file_set_copy(set);
    g_array_append_val(recorder->hidden, copy);
}

static void on_new_code(void *context, const struct module *module, const struct mapping *mapping,
                        uint64_t address) {
    struct recorder *recorder = context;
    if (!recorder->head_start)
        recorder->head_start = head_start_new(recorder->analyzer);
    head_start_add(recorder->head_start, module, mapping, address);
}

static bool record_into(struct recorder *recorder, struct record_sink sink,
                        struct probe_outcome *outcome, GError **error) {
    struct probe_options options = *recorder->options;
    options.listener = (struct probe_listener){on_notice,   on_tick,     on_hidden_files,
                                               on_progress, on_new_code, recorder};
    options.landing = machine_landing();
    int64_t start = g_get_monotonic_time();
    bool ran = probe_run(&options, sink, outcome, error);
    g_clear_pointer(&recorder->head_start, head_start_free);
    if (!ran)
        return false;
    /* Never beside a target that runs on. */
    machine_speeds_put(sink, &options.geometry,
                       options.argv && !outcome->signal &&
                           g_get_monotonic_time() - start >= MEASURED_RUN_US_MIN);
    int status = outcome->wait_status;
    if (status != -1 && WIFSIGNALED(status) && !outcome->terminated && !outcome->signal) {
        g_autofree char *line =
            g_strdup_printf("%s was ended by signal %d (%s); the profile covers it until then",
                            options.argv[0], WTERMSIG(status), g_strsignal(WTERMSIG(status)));
        on_notice(recorder, line);
    }
    return true;
}

static struct profile *analyse(struct recorder *recorder, const struct recording *recording,
                               GError **error) {
    struct meter meter;
    struct progress progress = meter_start(&meter, "analysing");
    struct profile *profile = analyzer_run(recorder->analyzer, recording, NULL, &progress, error);
    meter_finish(&meter);
    return profile;
}

static struct profile *profile_in_memory(struct recorder *recorder, struct probe_outcome *outcome,
                                         GError **error) {
    SCOPED(recording) recording = recording_new();
    if (!record_into(recorder, recording_sink(recording), outcome, error))
        return NULL;
    return analyse(recorder, recording, error);
}

static struct recording *record_to_file(struct recorder *recorder, struct probe_outcome *outcome,
                                        GError **error) {
    struct record_sink file = recording_writer_sink(recorder->writer);
    SCOPED(excerpt)
    excerpt = recorder->options->argv ? NULL : excerpt_new(EXCERPT_SAMPLES, file);
    if (!record_into(recorder, excerpt ? excerpt_sink(excerpt) : file, outcome, error) ||
        !recording_writer_finish(recorder->writer, error))
        return NULL;
    return excerpt ? excerpt_finish(excerpt) : recording_writer_read_back(recorder->writer, error);
}

/* Nobody should have to look for the last good recording, or take it for this run's. */
static void point_to_earlier(struct recorder *recorder, const char *path, const char *result) {
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    g_autofree char *line = g_strdup_printf("%s; an earlier run's recording is %s", result, old);
    if (recording_is_file(old))
        on_notice(recorder, line);
}

static void keep_hidden_files(struct recorder *recorder, const char *path,
                              const struct file_owner *owner) {
    g_autoptr(GError) cause = NULL;
    g_autofree char *line = NULL;
    uint64_t bytes;
    if (!kept_files_store(path, recorder->hidden, owner, &bytes, &cause))
        line = g_strdup_printf("only the target could reach its binaries, and a new analysis "
                               "will need --debug-dir, as they were not copied: %s",
                               cause->message);
    else if (bytes)
        line = g_strdup_printf("%s" KEPT_FILES_ENDING
                               " holds the binaries that only the target could reach (%s); "
                               "keep it with the recording",
                               path, text_bytes(bytes).text);
    if (line)
        on_notice(recorder, line);
}

static struct profile *profile_in_file(struct recorder *recorder, const char *path,
                                       struct probe_outcome *outcome, GError **error) {
    SCOPED(invoker) invoker = invoker_find();
    const struct file_owner *owner =
        invoker ? &(struct file_owner){invoker->uid, invoker->gid} : NULL;
    SCOPED(recording_writer) writer = recorder->writer = recording_writer_new(path, owner, error);
    if (!writer)
        return NULL;
    SCOPED(recording) recording = record_to_file(recorder, outcome, error);
    if (!recording) {
        point_to_earlier(recorder, path, "this run failed");
        return NULL;
    }
    if (recording_writer_worth(writer) < WORTH_FULL)
        point_to_earlier(recorder, path,
                         probe_exit_status(outcome) ? "the program failed before it did much work"
                                                    : "the program did very little work");
    struct profile *profile = analyse(recorder, recording, error);
    if (!profile) {
        g_prefix_error(error, "%s is recorded, but not analysed: ", path);
        return NULL;
    }
    g_autoptr(GBytes) encoded = profile_encode(profile);
    g_autoptr(GError) cause = NULL;
    if (!recording_writer_add_profile(writer, encoded, &cause))
        on_notice(recorder, cause->message);
    keep_hidden_files(recorder, path, owner);
    return profile;
}

struct profile *recorder_run(const struct probe_options *options, const char *path,
                             struct probe_outcome *outcome, GError **error) {
    *outcome = (struct probe_outcome){.wait_status = -1};
    SCOPED(analyzer) analyzer = analyzer_new(NULL);
    g_autoptr(GArray) hidden = g_array_new(false, false, sizeof(struct file_set));
    g_array_set_clear_func(hidden, file_set_clear);
    struct recorder recorder = {.options = options, .analyzer = analyzer, .hidden = hidden};
    return path ? profile_in_file(&recorder, path, outcome, error)
                : profile_in_memory(&recorder, outcome, error);
}

int recorder_fail(const GError *error, const struct probe_outcome *outcome) {
    int status = command_fail(error);
    return outcome->launch_errno ? probe_exit_status(outcome) : status;
}
