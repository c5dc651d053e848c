#include "probe/live/members.h"

#include "core/base/list.h"
#include "probe/target/clock.h"

enum {
    PASSES_MAX = 4,
    LOOK_INTERVAL_MS = 90,
    LOOK_REST_FACTOR = 500, /* a large cgroup is looked at less often, to bound the cost */
};

struct members {
    struct session *session;
    struct service *service;
    struct events *events;
    struct tasks *tasks;
    procfs_visit visit;
    void *context;

    GArray *opened;        /* pid_t, not described yet */
    GHashTable *set_aside; /* listed, but of no use to try again */
    size_t described, refused;
    GError *refusal; /* the first */
    bool named_one_refused;

    uint64_t look_due;
    GArray *listed, *followed; /* pid_t, from members_look until members_update */
};

struct members *members_new(struct session *session, struct service *service, struct events *events,
                            struct tasks *tasks, procfs_visit visit, void *context) {
    struct members *members = g_new(struct members, 1);
    *members = (struct members){.session = session,
                                .service = service,
                                .events = events,
                                .tasks = tasks,
                                .visit = visit,
                                .context = context,
                                .opened = g_array_new(false, false, sizeof(pid_t)),
                                .set_aside = g_hash_table_new(NULL, NULL)};
    return members;
}

void members_free(struct members *members) {
    g_array_unref(members->opened);
    g_hash_table_unref(members->set_aside);
    g_clear_error(&members->refusal);
    g_free(members);
}

static bool is_named(const struct probe_options *options, pid_t pid) {
    for (size_t i = 0; i < options->pid_count; i++)
        if (options->pids[i] == pid)
            return true;
    return false;
}

/* Takes the cause. A kernel thread, or a process that has exited, is no loss. */
static void set_aside(struct members *members, pid_t pid, GError *cause) {
    g_autoptr(GError) refusal = cause;
    tasks_drop(members->tasks, pid);
    g_hash_table_add(members->set_aside, GINT_TO_POINTER(pid));
    if (!procfs_may_run_user_code(pid))
        return;
    members->refused++;
    if (members->refusal &&
        (members->named_one_refused || !is_named(members->session->options, pid)))
        return;
    members->named_one_refused = is_named(members->session->options, pid);
    g_clear_error(&members->refusal);
    members->refusal = g_steal_pointer(&refusal);
}

static void open_process(struct members *members, pid_t pid) {
    GError *cause = NULL;
    if (events_add_process(members->events, pid, &cause))
        g_array_append_val(members->opened, pid);
    else
        set_aside(members, pid, cause);
}

/* A process may be forked by one that is not opened yet, so this looks again until none is new. */
static void open_unseen(struct members *members, const GArray *listed, GHashTable *seen) {
    g_autoptr(GArray) again = NULL;
    for (int pass = 1;; pass++) {
        size_t seen_before = g_hash_table_size(seen);
        ARRAY_EACH(const pid_t, pid, listed) {
            if (g_hash_table_add(seen, GINT_TO_POINTER(*pid)))
                open_process(members, *pid);
        }
        if (g_hash_table_size(seen) == seen_before || pass == PASSES_MAX)
            return;
        g_clear_pointer(&again, g_array_unref);
        listed = again = service_processes(members->service);
    }
}

static void describe_opened(struct members *members, uint64_t time) {
    bool keep_title = members->session->options->keep_arguments;
    ARRAY_EACH(const pid_t, pid, members->opened) {
        GError *cause = NULL;
        if (procfs_describe(*pid, time, keep_title, members->visit, members->context, &cause))
            members->described++;
        else
            set_aside(members, *pid, cause);
    }
    g_array_set_size(members->opened, 0);
}

static bool check_start(const struct members *members, size_t sampled, GError **error) {
    if (members->named_one_refused || (members->refusal && !sampled)) {
        g_propagate_error(error, g_error_copy(members->refusal));
        return false;
    }
    return sampled || members->session->options->cgroup ||
           fail(error, "the target exited before it could be sampled; start it again");
}

bool members_open(struct members *members, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) listed = service_processes(members->service);
    open_unseen(members, listed, seen);
    return check_start(members, members->opened->len, error);
}

bool members_describe(struct members *members, GError **error) {
    describe_opened(members, 0);
    if (!check_start(members, members->described, error))
        return false;
    const struct probe_options *options = members->session->options;
    if (!members->described)
        session_tell(members->session, "%s has no process yet; waiting for one", options->cgroup);
    else if (options->cgroup)
        session_tell(members->session, "attached to %zu process%s in %s", members->described,
                     members->described == 1 ? "" : "es", options->cgroup);
    else if (members->described > 1)
        session_tell(members->session, "attached to %zu processes", members->described);
    return true;
}

void members_look(struct members *members) {
    if (!members->session->options->cgroup || clock_now() < members->look_due)
        return;
    uint64_t spent_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    members->followed = tasks_processes(members->tasks);
    members->listed = service_processes(members->service);
    uint64_t spent = clock_read(CLOCK_THREAD_CPUTIME_ID) - spent_before;
    members->look_due = clock_now() + MAX(LOOK_INTERVAL_MS * NS_IN_MS, spent * LOOK_REST_FACTOR);
}

static gboolean is_missing(void *pid, G_GNUC_UNUSED void *value, void *present) {
    return !g_hash_table_contains(present, pid);
}

void members_update(struct members *members, uint64_t read_until) {
    g_autoptr(GArray) listed = g_steal_pointer(&members->listed);
    g_autoptr(GArray) followed = g_steal_pointer(&members->followed);
    if (!listed)
        return;
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    ARRAY_EACH(const pid_t, pid, listed) {
        void *key = GINT_TO_POINTER(*pid);
        g_hash_table_add(present, key);
        if (tasks_has(members->tasks, *pid) || g_hash_table_contains(members->set_aside, key))
            g_hash_table_add(seen, key);
    }
    g_hash_table_foreach_remove(members->set_aside, is_missing, present);
    ARRAY_EACH(const pid_t, pid, followed) {
        if (!g_hash_table_contains(present, GINT_TO_POINTER(*pid)))
            tasks_drop(members->tasks, *pid);
    }
    if (g_hash_table_size(seen) == listed->len)
        return;
    events_close_ended(members->events);
    open_unseen(members, listed, seen);
    describe_opened(members, read_until);
}

void members_report(const struct members *members) {
    if (members->refused)
        session_note(members->session, BLIND_TO_PART, "%zu process%s not sampled: %s",
                     members->refused, members->refused == 1 ? " was" : "es were",
                     members->refusal->message);
}
