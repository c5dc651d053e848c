#include "cli/run/rotation.h"

#include "analyzer/analyzer.h"
#include "cli/options/command.h"
#include "cli/run/carry_over.h"
#include "cli/run/excerpt.h"
#include "cli/run/machine_speeds.h"
#include "core/profile/encoding.h"
#include "core/recording/reader.h"
#include "core/recording/writer.h"
#include "probe/target/clock.h"
#include "probe/target/invoker.h"

#include <signal.h>
#include <sys/resource.h>

#define STAMP_PATTERN "^\\.\\d{8}T\\d{6}\\.\\d{6}Z$"
/* Samples reach the recorder later than this only if it is held up. */
enum { SAMPLE_DELAY_NS = 300 * NS_IN_MS, LOWEST_PRIORITY = 19 };

/* For the analyst: a file to finish, or else files to read binaries from. */
struct chore {
    struct recording_writer *writer;
    struct excerpt *excerpt;
    struct file_set hidden;
};

struct rotation {
    struct rotation_options options;
    const struct probe_options *probe;
    const struct file_owner *owner;
    struct carry_over *carry;
    struct chore current;
    uint64_t start, began_at;  /* the current file's time in the run; and the run's by the clock */
    struct analyzer *analyzer; /* the analyst's */
    GThreadPool *analyst;
    int files_waiting;
    GError *error;
};

static void do_chore(void *item, void *context) {
    struct rotation *rotation = context;
    g_autofree struct chore *chore = item;
    setpriority(PRIO_PROCESS, gettid(), LOWEST_PRIORITY);
    if (!chore->writer) {
        analyzer_lend_files(rotation->analyzer, &chore->hidden);
        file_set_clear(&chore->hidden);
        return;
    }
    SCOPED(recording_writer) writer = chore->writer;
    SCOPED(excerpt) excerpt = chore->excerpt;
    SCOPED(recording) recording = excerpt_finish(excerpt);
    g_autoptr(GError) error = NULL;
    SCOPED(profile) profile = analyzer_run(rotation->analyzer, recording, NULL, NULL, &error);
    g_autoptr(GBytes) encoded = profile ? profile_encode(profile) : NULL;
    if (!encoded || !recording_writer_add_profile(writer, encoded, &error))
        command_say("%s", error->message);
    g_atomic_int_add(&rotation->files_waiting, -1);
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Before the next is made, so that there are never too many. An earlier run's files count too. */
static void make_room(const struct rotation_options *options) {
    g_autofree char *folder = g_path_get_dirname(options->path),
                    *stem = g_path_get_basename(options->path);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, stem) &&
            g_regex_match_simple(STAMP_PATTERN, name + strlen(stem), G_REGEX_RAW, 0) &&
            recording_is_file(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, by_name);
    for (guint i = 0; i + options->keep <= paths->len; i++)
        unlink(paths->pdata[i]);
}

static void open_file(struct rotation *rotation, const struct record *run) {
    make_room(&rotation->options);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, ".%Y%m%dT%H%M%S.%fZ");
    g_autofree char *path = g_strconcat(rotation->options.path, stamp, NULL);
    struct chore *current = &rotation->current;
    current->writer = recording_writer_start(path, rotation->owner, run, &rotation->error);
    if (!current->writer)
        return;
    current->excerpt = excerpt_new(EXCERPT_SAMPLES, recording_writer_sink(current->writer));
    struct record_sink file = excerpt_sink(current->excerpt);
    file.put(file.context, run);
    carry_over_start(rotation->carry, rotation->start, file);
    machine_speeds_put(file, &rotation->probe->geometry, false);
}

/* An analyst that falls behind would hold ever more memory. A file without a profile still opens,
 * where its binaries are. */
static void close_file(struct rotation *rotation, bool is_last) {
    struct chore done = rotation->current;
    rotation->current = (struct chore){0};
    if (done.writer && recording_writer_finish(done.writer, &rotation->error) &&
        (is_last || !g_atomic_int_get(&rotation->files_waiting))) {
        g_atomic_int_inc(&rotation->files_waiting);
        g_thread_pool_push(rotation->analyst, g_memdup2(&done, sizeof done), NULL);
        return;
    }
    g_clear_pointer(&done.excerpt, excerpt_free);
    recording_writer_free(done.writer);
}

static void rotate_if_due(struct rotation *rotation, uint64_t time) {
    uint64_t length = (uint64_t)(rotation->options.seconds * 1e9);
    if (!rotation->current.writer || time < rotation->start + length)
        return;
    rotation->start = time / length * length;
    struct record end = {RECORD_RUN_END, .run_end = {.time = rotation->start, .wait_status = -1}};
    carry_over_pass(rotation->carry, &end, excerpt_sink(rotation->current.excerpt));
    close_file(rotation, false);
    struct record run = carry_over_run(rotation->carry, rotation->start);
    if (!rotation->error)
        open_file(rotation, &run);
}

/* A file ends only before a sample or a tick, so that a burst stays with its touches. */
static void put(void *context, const struct record *record) {
    struct rotation *rotation = context;
    if (record->kind == RECORD_RUN && !rotation->began_at) {
        rotation->began_at = clock_now();
        open_file(rotation, record);
    }
    if (record->kind == RECORD_SAMPLE)
        rotate_if_due(rotation, record->sample.time);
    if (rotation->current.writer)
        carry_over_pass(rotation->carry, record, excerpt_sink(rotation->current.excerpt));
}

static bool on_tick(void *context) {
    struct rotation *rotation = context;
    uint64_t time = clock_now() - rotation->began_at;
    rotate_if_due(rotation, time - MIN(time, SAMPLE_DELAY_NS));
    return rotation->current.writer && !recording_writer_failed(rotation->current.writer);
}

static void on_notice(G_GNUC_UNUSED void *context, const char *line) {
    command_say("%s", line);
}

static void on_hidden_files(void *context, const struct file_set *set) {
    struct chore chore = {.hidden = file_set_copy(set)};
    g_thread_pool_push(((struct rotation *)context)->analyst, g_memdup2(&chore, sizeof chore),
                       NULL);
}

/* Signals are for the recorder's own thread. */
static GThreadPool *start_analyst(struct rotation *rotation, GError **error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    GThreadPool *pool = g_thread_pool_new(do_chore, rotation, 1, true, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pool;
}

bool rotation_run(const struct probe_options *given, struct rotation_options options,
                  struct probe_outcome *outcome, GError **error) {
    *outcome = (struct probe_outcome){.wait_status = -1};
    SCOPED(invoker) invoker = invoker_find();
    SCOPED(analyzer) analyzer = analyzer_new(NULL);
    struct rotation rotation = {.options = options,
                                .probe = given,
                                .owner = invoker ? &(struct file_owner){invoker->uid, invoker->gid}
                                                 : NULL,
                                .analyzer = analyzer};
    if (!recording_writer_check(options.path, error) ||
        !(rotation.analyst = start_analyst(&rotation, error)))
        return false;
    rotation.carry = carry_over_new();
    struct probe_options probe = *given;
    probe.landing = machine_landing();
    probe.file_seconds = options.seconds;
    probe.listener = (struct probe_listener){.notice = on_notice,
                                             .tick = on_tick,
                                             .hidden_files = on_hidden_files,
                                             .context = &rotation};
    bool ran = probe_run(&probe, (struct record_sink){put, &rotation}, outcome, error);
    close_file(&rotation, true);
    g_thread_pool_free(rotation.analyst, false, true);
    carry_over_free(rotation.carry);
    g_autoptr(GError) cause = rotation.error;
    return ran && (!cause || fail(error, "%s", cause->message));
}
