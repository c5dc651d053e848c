#include "cli/run/live.h"

#include "analyzer/analyzer.h"
#include "cli/options/command.h"
#include "cli/run/machine_speeds.h"

#include <signal.h>
#include <unistd.h>

enum {
    /* A busier target gets a shorter window. */
    MAX_SAMPLES = 200000,
    /* Mappings, forks and call chains outlive the window; past this many, sampling starts anew. */
    MAX_LASTING_RECORDS = 300000,
    /* The analysis rests this many times as long as it worked, to leave the target its CPUs. */
    REST_FACTOR = 4,
};

/* Until the end of the scope. */
#define HOLD_LOCK(live)                                                                            \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(live)->lock)

struct live {
    struct live_options options;
    GThread *sampler, *analyst;

    GMutex lock; /* for all that follows */
    GCond changed;
    struct recording *recording;
    int64_t began;         /* microseconds on the monotonic clock, at the recording's time 0 */
    uint64_t from, to;     /* the window, in the recording's time */
    GArray *lent;          /* struct file_set, waiting for the analyzer */
    struct profile *ready; /* not taken yet */
    bool started, overfull, sampled, ended;
    GError *error;
};

static void on_record(void *context, const struct record *record) {
    struct live *live = context;
    HOLD_LOCK(live);
    if (!live->began && record->kind != RECORD_SPEEDS)
        live->began = g_get_monotonic_time();
    recording_add(live->recording, record);
}

static void on_notice(void *context, const char *line) {
    if (!((struct live *)context)->started)
        command_say("%s", line);
}

static void on_hidden_files(void *context, const struct file_set *set) {
    struct live *live = context;
    HOLD_LOCK(live);
    struct file_set copy = file_set_copy(set);
    g_array_append_val(live->lent, copy);
}

static void slide_window(struct live *live) {
    const GArray *samples = live->recording->samples;
    uint64_t length = live->options.window * 1e9;
    live->to = (g_get_monotonic_time() - live->began) * 1000;
    live->from = live->to > length ? live->to - length : 0;
    if (samples->len > MAX_SAMPLES)
        live->from = CLAMP(g_array_index(samples, struct sample, samples->len - MAX_SAMPLES).time,
                           live->from, live->to);
    recording_trim(live->recording, live->from);
}

static bool on_tick(void *context) {
    struct live *live = context;
    HOLD_LOCK(live);
    const struct recording *recording = live->recording;
    slide_window(live);
    live->overfull = recording->mappings->len + recording->forks->len + recording->execs->len +
                         recording->callers->len + recording->threads->len >
                     MAX_LASTING_RECORDS;
    live->started = true;
    g_cond_broadcast(&live->changed);
    return !live->overfull;
}

/* Whether to attach again, which it has then made room for. */
static bool finish_sampling(struct live *live, GError *error) {
    HOLD_LOCK(live);
    if (live->overfull && !error) {
        recording_free(live->recording);
        live->recording = recording_new();
        live->began = 0;
        live->overfull = false;
        live->options.probe.resumes = true;
        return true;
    }
    g_clear_error(&live->error);
    live->error = error;
    slide_window(live);
    live->started = live->sampled = true;
    g_cond_broadcast(&live->changed);
    return false;
}

static void *sample(void *context) {
    struct live *live = context;
    GError *error = NULL;
    struct probe_outcome outcome;
    struct record_sink sink = {on_record, live};
    live->options.probe.landing = machine_landing();
    do {
        machine_speeds_put(sink, &live->options.probe.geometry, false);
        probe_run(&live->options.probe, sink, &outcome, &error);
    } while (finish_sampling(live, error));
    return NULL;
}

/* What one analysis works on. */
struct snapshot {
    struct recording *recording;
    double seconds;
    bool is_last;
};

static struct snapshot snapshot_at(struct live *live, int64_t time, struct analyzer *analyzer) {
    HOLD_LOCK(live);
    while (!live->sampled && g_cond_wait_until(&live->changed, &live->lock, time))
        continue;
    ARRAY_EACH(struct file_set, set, live->lent) {
        analyzer_lend_files(analyzer, set);
    }
    g_array_set_size(live->lent, 0);
    return (struct snapshot){recording_copy(live->recording), (live->to - live->from) / 1e9,
                             live->sampled};
}

static bool is_still_wanted(void *context, G_GNUC_UNUSED double done) {
    return !g_cancellable_is_cancelled(((struct live *)context)->options.probe.stop);
}

/* Whether more are to come. */
static bool publish(struct live *live, struct profile *profile, struct snapshot snapshot,
                    GError *error) {
    HOLD_LOCK(live);
    if (profile) {
        profile->totals.seconds = snapshot.seconds;
        profile_free(live->ready);
        live->ready = profile;
    } else if (live->error) {
        g_error_free(error);
    } else {
        live->error = error;
    }
    live->ended = snapshot.is_last || !profile;
    g_cond_broadcast(&live->changed);
    return !live->ended;
}

static void *analyse(void *context) {
    struct live *live = context;
    SCOPED(analyzer) analyzer = analyzer_new(live->options.debug_dirs);
    int64_t period = live->options.period * G_USEC_PER_SEC;
    for (int64_t next = g_get_monotonic_time() + period;;) {
        struct snapshot snapshot = snapshot_at(live, next, analyzer);
        int64_t start = g_get_monotonic_time();
        GError *error = NULL;
        struct profile *profile = analyzer_run(analyzer, snapshot.recording, NULL,
                                               &(struct progress){is_still_wanted, live}, &error);
        recording_free(snapshot.recording);
        if (!publish(live, profile, snapshot, error))
            return NULL;
        next = start + MAX(period, (1 + REST_FACTOR) * (g_get_monotonic_time() - start));
    }
}

/* Signals are for the caller's thread, which owns the terminal. */
static GThread *start_thread(const char *name, GThreadFunc function, struct live *live) {
    sigset_t all, before;
    sigfillset(&all);
    for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0}; *fault; fault++)
        sigdelset(&all, *fault);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    GThread *thread = g_thread_new(name, function, live);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

static void wait_until_started(struct live *live) {
    HOLD_LOCK(live);
    while (!live->started)
        g_cond_wait(&live->changed, &live->lock);
}

struct live *live_start(const struct live_options *options, GError **error) {
    SCOPED(live) live = g_new0(struct live, 1);
    live->options = *options;
    live->options.probe.leave_signals = true;
    live->options.probe.stop = g_cancellable_new();
    live->options.probe.listener = (struct probe_listener){
        .notice = on_notice, .tick = on_tick, .hidden_files = on_hidden_files, .context = live};
    g_mutex_init(&live->lock);
    g_cond_init(&live->changed);
    live->recording = recording_new();
    live->lent = g_array_new(false, false, sizeof(struct file_set));
    g_array_set_clear_func(live->lent, file_set_clear);

    live->sampler = start_thread("sampler", sample, live);
    wait_until_started(live);
    if (!live_check(live, error))
        return NULL;
    live->analyst = start_thread("analyst", analyse, live);
    return g_steal_pointer(&live);
}

void live_free(struct live *live) {
    g_cancellable_cancel(live->options.probe.stop);
    g_thread_join(live->sampler);
    if (live->analyst)
        g_thread_join(live->analyst);
    g_object_unref(live->options.probe.stop);
    g_mutex_clear(&live->lock);
    g_cond_clear(&live->changed);
    recording_free(live->recording);
    g_array_unref(live->lent);
    profile_free(live->ready);
    g_clear_error(&live->error);
    g_free(live);
}

struct profile *live_take(struct live *live) {
    HOLD_LOCK(live);
    return g_steal_pointer(&live->ready);
}

struct profile *live_wait(struct live *live) {
    HOLD_LOCK(live);
    while (!live->ready && !live->ended)
        g_cond_wait(&live->changed, &live->lock);
    return g_steal_pointer(&live->ready);
}

bool live_has_ended(struct live *live) {
    HOLD_LOCK(live);
    return live->ended;
}

bool live_check(struct live *live, GError **error) {
    HOLD_LOCK(live);
    if (live->error)
        g_propagate_error(error, g_error_copy(live->error));
    return !live->error;
}
