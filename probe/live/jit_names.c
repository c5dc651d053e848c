#include "probe/live/jit_names.h"

#include "core/base/list.h"
#include "probe/live/perf_map.h"
#include "probe/target/procfs.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { ADDRESSES_MAX = 1 << 20 };

struct runtime {
    GHashTable *addresses;
    struct procfs_identity identity;
    /* Held from the first sample: a container's /tmp goes with it, and a map may be removed. */
    int folder, map;
};

struct jit_names {
    struct session *session;
    struct code_map *code;
    const struct held_files *files;
    GHashTable *runtimes; /* by pid */
    time_t started_at;
    bool has_refused;
};

static void runtime_free(void *pointer) {
    struct runtime *runtime = pointer;
    fd_leave_scope(&runtime->folder);
    fd_leave_scope(&runtime->map);
    g_hash_table_unref(runtime->addresses);
    g_free(runtime);
}

struct jit_names *jit_names_new(struct session *session, struct code_map *code,
                                const struct held_files *files) {
    struct jit_names *names = g_new(struct jit_names, 1);
    *names = (struct jit_names){session,    code,
                                files,      g_hash_table_new_full(NULL, NULL, NULL, runtime_free),
                                time(NULL), false};
    return names;
}

void jit_names_free(struct jit_names *names) {
    g_hash_table_unref(names->runtimes);
    g_free(names);
}

/* A link, even an absolute one, leads where it does for that process. */
static int open_tmp(uint32_t tid) {
    g_autofree char *path = g_strdup_printf("/proc/%u/root", tid);
    SCOPED_FD root = open(path, O_PATH | O_CLOEXEC);
    struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int folder = openat(root, "tmp", (int)how.flags | O_NOFOLLOW);
    return folder >= 0 ? folder : (int)syscall(SYS_openat2, root, "/tmp", &how, sizeof how);
}

/* Only its place: merely opening a device can act on it. */
static int find_map(const struct runtime *runtime) {
    g_autofree char *name = g_strdup_printf("perf-%u.map", runtime->identity.own_pid);
    return openat(runtime->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

static struct runtime *runtime_new(const struct jit_names *names, uint32_t pid, uint32_t tid) {
    struct runtime *runtime = g_new(struct runtime, 1);
    runtime->addresses = g_hash_table_new(NULL, NULL);
    runtime->folder = open_tmp(tid);
    if (runtime->folder < 0 || !procfs_identity((pid_t)pid, &runtime->identity)) {
        /* It has gone already. A map that is ours, and new, can only be its. */
        fd_leave_scope(&runtime->folder);
        runtime->folder = open("/tmp", O_PATH | O_CLOEXEC);
        runtime->identity = (struct procfs_identity){pid, geteuid(), names->started_at - 1};
    }
    runtime->map = find_map(runtime);
    return runtime;
}

void jit_names_see(struct jit_names *names, uint32_t pid, uint32_t tid, uint64_t ip) {
    const struct mapping *mapping = code_map_find(names->code, pid, ip);
    /* perf does not tell of code that mremap has moved. */
    if (!ip || (mapping && !held_files_is_jit(names->files, mapping)))
        return;
    struct runtime *runtime = g_hash_table_lookup(names->runtimes, GUINT_TO_POINTER(pid));
    if (!runtime)
        g_hash_table_insert(names->runtimes, GUINT_TO_POINTER(pid),
                            runtime = runtime_new(names, pid, tid));
    if (g_hash_table_size(runtime->addresses) < ADDRESSES_MAX)
        g_hash_table_add(runtime->addresses, GSIZE_TO_POINTER(ip));
}

/* Anyone can write in /tmp, and numbers of processes are used again. Returns why not, or NULL. */
static const char *refusal_of(const struct runtime *runtime) {
    struct stat status;
    if (fstat(runtime->map, &status) != 0 || !S_ISREG(status.st_mode))
        return "is not a regular file";
    if (status.st_uid != runtime->identity.uid)
        return "belongs to another user than the process";
    return status.st_mtime < runtime->identity.started_at ? "is older than the process" : NULL;
}

static int by_address(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static GArray *sorted_addresses(const struct runtime *runtime) {
    GArray *sorted = g_array_new(false, false, sizeof(uint64_t));
    GHashTableIter each;
    g_hash_table_iter_init(&each, runtime->addresses);
    for (void *address; g_hash_table_iter_next(&each, &address, NULL);)
        g_array_append_vals(sorted, &(uint64_t){GPOINTER_TO_SIZE(address)}, 1);
    g_array_sort(sorted, by_address);
    return sorted;
}

static void put_symbols(void *pid, void *value, void *context) {
    struct jit_names *names = context;
    struct runtime *runtime = value;
    int latest = find_map(runtime);
    if (latest >= 0) {
        fd_leave_scope(&runtime->map);
        runtime->map = latest;
    }
    if (runtime->map < 0)
        return;
    const char *refusal = refusal_of(runtime);
    g_autofree char *pinned = g_strdup_printf("/proc/self/fd/%d", runtime->map);
    SCOPED_FD map = refusal ? -1 : open(pinned, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (map >= 0) {
        g_autoptr(GArray) addresses = sorted_addresses(runtime);
        perf_map_read(map, GPOINTER_TO_UINT(pid), addresses, names->session->sink);
    } else if (!names->has_refused) {
        names->has_refused = true;
        session_note(names->session, 0,
                     "/tmp/perf-%u.map %s, so it names no JIT code; remove it, and have the "
                     "runtime write it again",
                     runtime->identity.own_pid, refusal ?: "cannot be read");
    }
}

void jit_names_end(struct jit_names *names, uint32_t pid) {
    struct runtime *runtime = g_hash_table_lookup(names->runtimes, GUINT_TO_POINTER(pid));
    if (runtime)
        put_symbols(GUINT_TO_POINTER(pid), runtime, names);
    g_hash_table_remove(names->runtimes, GUINT_TO_POINTER(pid));
}

void jit_names_finish(struct jit_names *names) {
    g_hash_table_foreach(names->runtimes, put_symbols, names);
    g_hash_table_remove_all(names->runtimes);
}
