#include "probe/live/frame_starts.h"

#include "core/base/list.h"
#include "core/code/function_names.h"
#include "probe/live/cpu_rings.h"
#include "probe/live/perf_open.h"
#include "probe/target/clock.h"
#include "probe/target/procfs.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    ENTRIES_MAX = 2, /* each takes one of the four debug registers from the bursts */
    /* A hit takes a few microseconds from the target. The rate is judged over so many. */
    CALLS_A_SECOND_MAX = 10000,
    CALLS_JUDGED = 2000,
    /* A thread may have an inherited breakpoint as well as its own, and both tell of one call. */
    SAME_CALL_NS = 10 * NS_IN_US,
    RING_BYTES = 128 << 10,
    STARTING_US = 200000,
    STARTING_SLEEP_US = 200,
    SEARCHING_SLEEP_US = 10000,
};
#define NOINLINE_REMEDY "mark it __attribute__((noinline)) or #[inline(never)], or name its caller"

struct marked_process {
    uint64_t entries[ENTRIES_MAX];
    size_t count;
    uint64_t since; /* by the clock */
};

struct frame_starts {
    struct session *session;
    struct code_map *code;
    const char *function;
    struct perf_layout layout;
    GArray *cpus, *fds;
    struct cpu_rings *rings; /* NULL until the function is found */
    GHashTable *entries;     /* a module's number to a GArray of linked addresses */
    GHashTable *processes;   /* a pid to its struct marked_process */
    int64_t created_at;
    uint64_t calls, judged_since, last_time;
    uint32_t last_tid;
    bool has_given_up;
};

static bool is_only_inlined(struct binary *binary, const GArray *entries, const char *function,
                            GError **error) {
    if (entries->len || !function_is_inlined(binary, function))
        return false;
    if (function_has_namesake(binary, function))
        return !fail_with(error, ERROR_USAGE,
                          "'%s' is mistyped or always inlined, though a function in another scope "
                          "has that name; give only the name's last part to see them",
                          function);
    return !fail_with(error, ERROR_USAGE,
                      "the compiler inlined every call of '%s', so none can start a "
                      "frame; " NOINLINE_REMEDY,
                      function);
}

bool frame_function_check(const char *program, const char *function, GError **error) {
    SCOPED(binary) binary = binary_open(program, NULL);
    g_autoptr(GArray) entries = binary ? function_entries(binary, function, error) : NULL;
    return !binary || (entries && !is_only_inlined(binary, entries, function, error));
}

static struct perf_event_attr mark_attr(uint64_t address) {
    struct perf_event_attr attr = perf_breakpoint_event(address);
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr.inherit = true;
    return attr;
}

struct frame_starts *frame_starts_new(struct session *session, struct code_map *code) {
    struct perf_event_attr attr = mark_attr(0);
    struct frame_starts starts = {
        .session = session,
        .code = code,
        .function = session->options->frame_function,
        .layout = perf_layout_of(&attr),
        .cpus = cpu_list_online(),
        .fds = g_array_new(false, false, sizeof(int)),
        .entries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .created_at = g_get_monotonic_time()};
    return g_memdup2(&starts, sizeof starts);
}

static bool close_if_ended(int fd) {
    struct pollfd state = {.fd = fd};
    return poll(&state, 1, 0) > 0 && state.revents & POLLHUP && close(fd) == 0;
}

static void close_all(struct frame_starts *starts) {
    ARRAY_EACH(const int, fd, starts->fds)
        close(*fd);
    g_array_set_size(starts->fds, 0);
}

void frame_starts_free(struct frame_starts *starts) {
    close_all(starts);
    g_clear_pointer(&starts->rings, cpu_rings_free);
    g_array_unref(starts->cpus);
    g_array_unref(starts->fds);
    g_hash_table_unref(starts->entries);
    g_hash_table_unref(starts->processes);
    g_free(starts);
}

/* A run with only some of its frames would mislead, so the analysis is told to show none. */
static void give_up(struct frame_starts *starts, const char *why) {
    close_all(starts);
    starts->has_given_up = true;
    session_revise(starts->session, RUN_MARKS_FRAMES, false);
    session_note(starts->session, 0, "there are no frames: %s", why);
}

/* Returns errno, or 0. */
static int mark_thread(struct frame_starts *starts, pid_t tid, uint64_t address) {
    for (guint i = 0; i < starts->cpus->len; i++) {
        struct perf_event_attr attr = mark_attr(address);
        int fd = perf_open(&attr, tid, g_array_index(starts->cpus, int, i), -1);
        if (fd < 0)
            return errno == ESRCH ? 0 : errno;
        g_array_append_val(starts->fds, fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, starts->rings->owners[i].fd) != 0 ||
            ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0)
            return errno;
    }
    return 0;
}

static void mark_process(struct frame_starts *starts, uint32_t pid, struct marked_process marked) {
    g_autoptr(GError) error = NULL;
    if (!starts->rings)
        starts->rings =
            cpu_rings_open(starts->cpus, RING_BYTES, rings_parse_sample, &starts->layout, &error);
    if (!starts->rings)
        return give_up(starts, error->message);
    ARRAY_KEEP(int, fd, starts->fds, !close_if_ended(*fd));
    g_autoptr(GArray) threads = procfs_threads((pid_t)pid);
    int cause = 0;
    ARRAY_EACH(const pid_t, tid, threads)
        for (size_t i = 0; i < marked.count; i++)
            cause = cause ?: mark_thread(starts, *tid, marked.entries[i]);
    marked.since = clock_now();
    g_hash_table_insert(starts->processes, GUINT_TO_POINTER(pid),
                        g_memdup2(&marked, sizeof marked));
    g_autofree char *why = g_strdup_printf(
        "no breakpoint could be set (%s); %s", g_strerror(cause),
        cause == EMFILE ? "raise ulimit -n" : "dodprof doctor says whether this machine has them");
    if (cause)
        give_up(starts, why);
}

static void search_module(struct frame_starts *starts, const struct perf_item *item) {
    const struct mapping *mapping = code_map_find(starts->code, item->pid, item->mmap.start);
    uint64_t bias;
    struct binary *binary = mapping ? code_map_binary(starts->code, mapping, &bias) : NULL;
    if (!binary)
        return;
    g_autoptr(GError) error = NULL;
    GArray *entries = g_hash_table_lookup(starts->entries, GUINT_TO_POINTER(mapping->module));
    if (!entries && (entries = function_entries(binary, starts->function, &error)))
        g_hash_table_insert(starts->entries, GUINT_TO_POINTER(mapping->module), entries);
    /* The program comes first, and a launched one has been checked. */
    if (!entries || (g_hash_table_size(starts->entries) == 1 && !starts->session->program &&
                     is_only_inlined(binary, entries, starts->function, &error)))
        return give_up(starts, error->message);
    struct marked_process marked = {.count = MIN(entries->len, ENTRIES_MAX)};
    for (size_t i = 0; i < marked.count; i++)
        marked.entries[i] = g_array_index(entries, uint64_t, i) + bias;
    if (marked.count)
        mark_process(starts, item->pid, marked);
}

static struct marked_process *process_of(const struct frame_starts *starts, uint32_t pid) {
    return g_hash_table_lookup(starts->processes, GUINT_TO_POINTER(pid));
}

void frame_starts_add(struct frame_starts *starts, const struct perf_item *item) {
    if (starts->has_given_up)
        return;
    const struct marked_process *parent = item->type == PERF_RECORD_FORK && item->pid == item->tid
                                              ? process_of(starts, item->parent_pid)
                                              : NULL;
    if (parent && item->time < parent->since)
        mark_process(starts, item->pid, *parent);
    else if (parent)
        g_hash_table_insert(starts->processes, GUINT_TO_POINTER(item->pid),
                            g_memdup2(parent, sizeof *parent));
    else if (item->type == PERF_RECORD_MMAP && item->mmap.executable &&
             !process_of(starts, item->pid))
        search_module(starts, item);
    else if ((item->type == PERF_RECORD_COMM && item->misc & PERF_RECORD_MISC_COMM_EXEC) ||
             (item->type == PERF_RECORD_EXIT && item->pid == item->tid))
        g_hash_table_remove(starts->processes, GUINT_TO_POINTER(item->pid));
}

static bool is_too_often(struct frame_starts *starts, uint64_t time) {
    if (starts->calls++ % CALLS_JUDGED)
        return false;
    uint64_t elapsed = time - starts->judged_since;
    starts->judged_since = time;
    return elapsed < CALLS_JUDGED * NS_IN_SECOND / CALLS_A_SECOND_MAX;
}

/* A breakpoint outlives an exec, after which its address means something else. */
static bool is_call(const struct frame_starts *starts, const struct perf_item *hit) {
    const struct marked_process *marked = process_of(starts, hit->pid);
    for (size_t i = 0; marked && i < marked->count; i++)
        if (marked->entries[i] == hit->sample.ip)
            return hit->tid != starts->last_tid || hit->time - starts->last_time > SAME_CALL_NS;
    return false;
}

void frame_starts_drain(struct frame_starts *starts, uint64_t until) {
    for (const struct perf_item *hit; starts->rings && !starts->has_given_up &&
                                      (hit = rings_next(starts->rings->rings, until));) {
        if (is_too_often(starts, hit->time)) {
            g_autofree char *why = g_strdup_printf(
                "'%s' is called over %d times a second, too often to mark; name the function "
                "that runs once a frame",
                starts->function, CALLS_A_SECOND_MAX);
            give_up(starts, why);
        } else if (is_call(starts, hit)) {
            starts->last_tid = hit->tid;
            starts->last_time = hit->time;
            struct frame_start start = {code_map_time(starts->code, hit->time), hit->pid, hit->tid,
                                        0};
            starts->session->sink.put(starts->session->sink.context,
                                      &(struct record){RECORD_FRAME_START, .frame_start = start});
        }
    }
}

int64_t frame_starts_patience_us(const struct frame_starts *starts) {
    if (starts->rings || starts->has_given_up)
        return INT64_MAX;
    return g_get_monotonic_time() - starts->created_at < STARTING_US ? STARTING_SLEEP_US
                                                                     : SEARCHING_SLEEP_US;
}

void frame_starts_finish(struct frame_starts *starts) {
    g_autofree char *why = g_strdup_printf(
        starts->rings
            ? "'%s' was not called twice; if the compiler inlined its calls, " NOINLINE_REMEDY
            : "no function called '%s' was found in the program or its libraries; check "
              "the name with nm -C, and that the program is not stripped",
        starts->function);
    if (!starts->has_given_up && starts->calls < 2)
        give_up(starts, why);
}
