#include "probe/target/procfs.h"

#include "core/base/list.h"
#include "probe/target/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static char *read_entry(pid_t pid, const char *name, size_t *size, GError **error) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, size, error) ? g_steal_pointer(&text) : NULL;
}

static long status_number(const char *status, const char *key) {
    g_auto(GStrv) parts = g_strsplit(status, key, 2);
    return parts[0] && parts[1] ? strtol(parts[1], NULL, 10) : 0;
}

bool procfs_check_process(pid_t pid, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autofree char *status = read_entry(pid, "status", NULL, &cause);
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_MFILE))
        return fail(error, "too few file descriptors; raise ulimit -n");
    if (!status)
        return fail(error, "cannot attach to %d: no such process; find its number with pgrep", pid);
    long process = status_number(status, "\nTgid:");
    if (process != pid)
        return fail(error,
                    "%d is a thread; attach to its process with -p %ld, and then report "
                    "with --tid %d",
                    pid, process, pid);
    if (pid == getpid())
        return fail(error, "%d is dodprof itself; name another process", pid);
    if (strstr(status, "\nState:\tZ") && status_number(status, "\nThreads:") <= 1)
        return fail(error, "cannot attach to %d: it has exited; start it again", pid);
    if (status_number(status, "\nKthread:"))
        return fail(error, "%d is a kernel thread; name a user process", pid);
    return true;
}

struct kinship {
    pid_t parent;
    bool runs_user_code;
};

/* From /proc/PID/stat, which anyone may read. The name in it may hold any character. */
static bool read_kinship(pid_t pid, struct kinship *kinship) {
    enum { PARENT = 1, FLAGS = 6, EXITING = 0x4, KERNEL_THREAD = 0x200000 };
    g_autofree char *text = read_entry(pid, "stat", NULL, NULL);
    const char *name_end = text ? g_strrstr(text, ") ") : NULL;
    g_auto(GStrv) words = g_strsplit(name_end ? name_end + 2 : "", " ", FLAGS + 2);
    if (g_strv_length(words) <= FLAGS)
        return false;
    *kinship = (struct kinship){(pid_t)strtol(words[PARENT], NULL, 10),
                                !(strtoul(words[FLAGS], NULL, 10) & (EXITING | KERNEL_THREAD))};
    return true;
}

static bool thread_may_run_user_code(pid_t tid) {
    struct kinship kinship;
    return read_kinship(tid, &kinship) ? kinship.runs_user_code
                                       : kill(tid, 0) == 0 || errno != ESRCH;
}

bool procfs_may_run_user_code(pid_t pid) {
    g_autoptr(GArray) tids = procfs_threads(pid);
    ARRAY_EACH(pid_t, tid, tids) {
        if (thread_may_run_user_code(*tid))
            return true;
    }
    return thread_may_run_user_code(pid);
}

GHashTable *procfs_children(void) {
    GHashTable *families = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        struct kinship kinship;
        if (!pid || !read_kinship(pid, &kinship))
            continue;
        GArray *children = g_hash_table_lookup(families, GINT_TO_POINTER(kinship.parent));
        if (!children) {
            children = g_array_new(false, false, sizeof(pid_t));
            g_hash_table_insert(families, GINT_TO_POINTER(kinship.parent), children);
        }
        g_array_append_val(children, pid);
    }
    return families;
}

GArray *procfs_threads(pid_t pid) {
    GArray *tids = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t tid = (pid_t)strtol(name, NULL, 10);
        g_array_append_val(tids, tid);
    }
    return tids;
}

char **procfs_arguments(pid_t pid) {
    size_t size = 0;
    g_autofree char *words = read_entry(pid, "cmdline", &size, NULL);
    if (!size)
        return NULL;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    for (const char *word = words; word < words + size; word += strlen(word) + 1)
        if (*word)
            g_strv_builder_add(arguments, word);
    return g_strv_builder_end(arguments);
}

char *procfs_program(pid_t pid) {
    static const char deleted[] = " (deleted)";
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *path = g_file_read_link(link, NULL);
    if (!path)
        return g_strdup_printf("process %d", pid);
    if (g_str_has_suffix(path, deleted))
        path[strlen(path) - strlen(deleted)] = '\0';
    return g_path_get_basename(path);
}

bool procfs_on_huge_pages(pid_t pid) {
    g_autofree char *status = read_entry(pid, "status", NULL, NULL);
    g_autofree char *machine = NULL;
    if (!status || !g_file_get_contents("/proc/meminfo", &machine, NULL, NULL))
        return false;
    long reserved = status_number(status, "\nHugetlbPages:");
    long missing = (status_number(status, "\nRssAnon:") + reserved) / 2 - reserved;
    /* The roll-up walks the page tables and holds up the target's mmap calls. That is slow only
     * over small pages, and then the machine's total has mostly settled the question. */
    if (missing < 0 || status_number(machine, "\nAnonHugePages:") <= missing)
        return missing < 0;
    g_autofree char *rollup = read_entry(pid, "smaps_rollup", NULL, NULL);
    return rollup && status_number(rollup, "\nAnonHugePages:") > missing;
}

long procfs_runnable_threads(void) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/loadavg", &text, NULL, NULL))
        return 0;
    g_auto(GStrv) words = g_strsplit(text, " ", -1); /* "0.20 0.18 0.12 3/80 11206" */
    return g_strv_length(words) > 3 ? strtol(words[3], NULL, 10) : 0;
}

long procfs_number(const char *path, long otherwise) {
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? strtol(text, NULL, 10) : otherwise;
}

static bool parse_mapping(const char *line, struct perf_mmap *mmap) {
    uint64_t end;
    char modes[5];
    int path_at = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n", &mmap->start,
               &end, modes, &mmap->file_offset, &mmap->major, &mmap->minor, &mmap->inode,
               &path_at) != 7)
        return false;
    mmap->size = end - mmap->start;
    mmap->executable = strchr(modes, 'x');
    mmap->shared = strchr(modes, 's');
    mmap->path = line + path_at;
    return true;
}

static void free_path(void *mmap) {
    g_free((char *)((struct perf_mmap *)mmap)->path);
}

GArray *procfs_mappings(pid_t tid) {
    GArray *mappings = g_array_new(false, false, sizeof(struct perf_mmap));
    g_array_set_clear_func(mappings, free_path);
    g_autofree char *text = read_entry(tid, "maps", NULL, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        struct perf_mmap mmap = {0};
        if (!parse_mapping(line, &mmap))
            continue;
        mmap.path = g_strdup(mmap.path);
        g_array_append_val(mappings, mmap);
    }
    return mappings;
}

/* 0 if the line is missing. */
static unsigned long last_number(const char *status, const char *key) {
    const char *line = strstr(status, key) ?: "\n";
    const char *tab = memrchr(line, '\t', strcspn(line + 1, "\n") + 1);
    return tab ? strtoul(tab, NULL, 10) : 0;
}

bool procfs_identity(pid_t pid, struct procfs_identity *identity) {
    enum { START_TIME = 19 };
    g_autofree char *status = read_entry(pid, "status", NULL, NULL);
    g_autofree char *text = read_entry(pid, "stat", NULL, NULL);
    const char *name_end = text ? g_strrstr(text, ") ") : NULL;
    g_auto(GStrv) words = g_strsplit(name_end ? name_end + 2 : "", " ", START_TIME + 2);
    if (!status || g_strv_length(words) <= START_TIME)
        return false;
    uint64_t booted_at = (clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME)) / NS_IN_SECOND;
    *identity = (struct procfs_identity){
        last_number(status, "\nNSpid:") ?: (uint32_t)pid, last_number(status, "\nUid:"),
        (time_t)booted_at + strtol(words[START_TIME], NULL, 10) / sysconf(_SC_CLK_TCK)};
    return true;
}

/* Returns the number of mappings, or -1 with errno set. A line at a time: it can be very long. */
static long describe_mappings(pid_t pid, pid_t tid, uint64_t time, procfs_visit visit,
                              void *context) {
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", tid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return errno == ENOENT || errno == ESRCH ? 0 : -1;
    char *line = NULL;
    long count = 0;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0; count++) {
        struct perf_item item = {.type = PERF_RECORD_MMAP,
                                 .misc = PERF_RECORD_MISC_USER,
                                 .pid = pid,
                                 .tid = tid,
                                 .time = time};
        line[strcspn(line, "\n")] = '\0';
        if (parse_mapping(line, &item.mmap) && (item.mmap.executable || item.mmap.shared))
            visit(context, &item);
    }
    free(line);
    fclose(maps);
    return count;
}

bool procfs_describe(pid_t pid, uint64_t time, bool keep_title, procfs_visit visit, void *context,
                     GError **error) {
    g_autofree char *title = keep_title ? NULL : read_entry(pid, "comm", NULL, NULL);
    g_autofree char *program = procfs_program(pid);
    g_autoptr(GArray) tids = procfs_threads(pid);
    long mappings = 0;
    ARRAY_EACH(pid_t, tid, tids) {
        g_autofree char *entry = g_strdup_printf("task/%d/comm", *tid);
        g_autofree char *name = read_entry(pid, entry, NULL, NULL);
        bool is_title = !keep_title && (*tid == pid || g_strcmp0(name, title) == 0);
        if (name)
            visit(context, &(struct perf_item){.type = PERF_RECORD_COMM,
                                               .pid = pid,
                                               .tid = *tid,
                                               .time = time,
                                               .name = is_title ? program : g_strchomp(name)});
        /* A main thread that has exited shows no mappings, though the other threads do. */
        if (!mappings)
            mappings = describe_mappings(pid, *tid, time, visit, context);
        if (mappings < 0)
            return fail(error, "cannot read the mappings of process %d: %s; %s", pid,
                        g_strerror(errno), errno == EMFILE ? "raise ulimit -n" : "use sudo");
    }
    /* In the middle of an exec it has none, and the events will tell of the new ones. */
    return mappings || procfs_may_run_user_code(pid) ||
           fail(error, "process %d has exited or runs no user code; name another", pid);
}
