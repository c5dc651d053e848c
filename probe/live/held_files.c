#include "probe/live/held_files.h"

#include "core/base/list.h"
#include "core/base/paths.h"
#include "core/code/find.h"
#include "probe/live/mapped_file.h"
#include "probe/target/clock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct held_file {
    struct file_set set; /* without code if that is out of reach */
    /* The file itself, as it was when mapped. The set has a copy instead, once that is made. */
    int original;
    struct stat status;
    bool is_copied, is_overwritten, handed_over;
};

struct held_files {
    struct session *session;
    time_t started_at;
    uint32_t first_tid; /* to map a file */
    GArray *all;        /* by module number */
    uint64_t copy_budget;
};

struct held_files *held_files_new(struct session *session) {
    struct held_files *files = g_new(struct held_files, 1);
    *files = (struct held_files){session, time(NULL), 0,
                                 g_array_new(false, false, sizeof(struct held_file)),
                                 SNAPSHOT_BYTES_IN_ALL};
    return files;
}

void held_files_free(struct held_files *files) {
    ARRAY_EACH(struct held_file, file, files->all) {
        if (file->is_copied)
            close(file->original);
        file_set_clear(&file->set);
    }
    g_array_unref(files->all);
    g_free(files);
}

static bool is_on_disk(const struct module *module) {
    return module->path[0] == '/';
}

static bool is_visible(const struct binary *binary) {
    return !binary || mapped_file_is_at(binary_fd(binary), binary_path(binary));
}

/* Now, as a container's mounts go with its last process. */
static void hold_debug_files(struct file_set *set, const struct binary *code, uint32_t tid) {
    g_autofree char *root_path = g_strdup_printf("/proc/%u/root", tid);
    SCOPED_FD root = open(root_path, O_PATH | O_CLOEXEC);
    if (root < 0)
        return;
    SCOPED(binary)
    debug = binary_has_debug_info(code) ? NULL : find_debug_file_within(root, &set->module, code);
    SCOPED(binary) shared = find_shared_file_within(root, debug ?: code);
    if (is_visible(code) && is_visible(debug) && is_visible(shared))
        return;
    set->fds[FILE_DEBUG] = debug ? fcntl(binary_fd(debug), F_DUPFD_CLOEXEC, 0) : -1;
    set->fds[FILE_SHARED_DEBUG] = shared ? fcntl(binary_fd(shared), F_DUPFD_CLOEXEC, 0) : -1;
}

/* A brief process is gone before its records are read, but a container's first one sees the same
 * files. A path alone is not trusted then. Returns the thread to look through. */
static uint32_t hold_code(struct held_files *files, struct file_set *set, struct perf_item mmap) {
    files->first_tid = files->first_tid ?: mmap.tid;
    g_autofree char *root = g_strdup_printf("/proc/%u/root", mmap.tid);
    bool gone = !g_file_test(root, G_FILE_TEST_EXISTS);
    mmap.tid = gone ? files->first_tid : mmap.tid;
    set->fds[FILE_CODE] = mapped_file_open(&mmap, set->module.path, gone ? 0 : files->started_at);
    return mmap.tid;
}

static struct held_file *file_of(const struct held_files *files, uint32_t number) {
    return &g_array_index(files->all, struct held_file, number);
}

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * NS_IN_SECOND + time.tv_nsec);
}

/* Records are read some time after the event. `mapped_at` is by the clock, and 0 if long ago. */
static bool changed_since(const struct stat *status, uint64_t mapped_at) {
    int64_t age = (int64_t)clock_read(CLOCK_REALTIME) - nanoseconds(status->st_ctim);
    /* To be unlinked changes that time too. A time to come is by a file server's clock. */
    return mapped_at && status->st_nlink && age >= 0 && (uint64_t)age + mapped_at < clock_now();
}

/* cp and the like write into the very file that is held. */
static bool check_overwritten(struct held_file *file) {
    struct stat now;
    if (file->is_overwritten || fstat(file->original, &now) != 0)
        return file->is_overwritten;
    file->is_overwritten = now.st_size != file->status.st_size ||
                           nanoseconds(now.st_mtim) != nanoseconds(file->status.st_mtim);
    if (file->is_overwritten && !file->is_copied) {
        close(file->original);
        file->original = file->set.fds[FILE_CODE] = -1;
    }
    return file->is_overwritten;
}

static bool is_current(void *context, uint32_t number) {
    struct held_file *file = file_of(context, number);
    struct stat now;
    /* With another change time it may be a new build that was given the old one's date. */
    return !check_overwritten(file) &&
           (fstat(file->original, &now) != 0 || !now.st_nlink ||
            nanoseconds(now.st_ctim) == nanoseconds(file->status.st_ctim));
}

/* The system's files are replaced, and never overwritten. */
static void copy_code(struct held_files *files, struct held_file *file) {
    if (file->is_copied || check_overwritten(file) || file->original < 0 ||
        path_is_system_binary(file->set.module.path))
        return;
    int copy = binary_snapshot(file->original, &files->copy_budget);
    if (copy >= 0 && check_overwritten(file)) {
        close(copy);
    } else if (copy >= 0) {
        file->set.fds[FILE_CODE] = copy;
        file->is_copied = true;
    }
}

static bool leads_to(const char *path, const struct perf_item *mmap) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == mmap->mmap.inode &&
           !changed_since(&status, mmap->time);
}

static void describe(void *context, G_GNUC_UNUSED uint32_t number, const struct perf_item *mmap,
                     struct module *module) {
    struct held_files *files = context;
    struct held_file file = {.set = {.module = *module, .fds = {-1, -1, -1}}, .original = -1};
    struct file_set *set = &file.set;
    set->module.path = g_strdup(module->path);
    uint32_t tid = 0;
    if (strcmp(module->path, "[vdso]") == 0)
        set->fds[FILE_CODE] = mapped_file_vdso();
    else if (is_on_disk(module))
        tid = hold_code(files, set, *mmap);

    bool is_held = is_on_disk(module) && fstat(set->fds[FILE_CODE], &file.status) == 0;
    if (is_held && changed_since(&file.status, mmap->time)) {
        close(set->fds[FILE_CODE]);
        set->fds[FILE_CODE] = -1;
        file.is_overwritten = true;
    }
    /* A size that no file has, or the analysis would take whatever lies at that path. */
    if (file.is_overwritten || (!is_held && is_on_disk(module) && !leads_to(module->path, mmap)))
        set->module.size = UINT64_MAX;
    SCOPED(binary) binary = file_set_open(set, FILE_CODE);
    set->module.build_id = g_strdup(binary ? binary_build_id(binary) : "");
    if (binary && is_held) {
        file.original = set->fds[FILE_CODE];
        set->module.size = file.status.st_size;
        set->module.modified_at =
            *set->module.build_id ? file.status.st_mtime : nanoseconds(file.status.st_mtim);
        hold_debug_files(set, binary, tid);
    }
    *module = set->module;
    g_array_append_val(files->all, file);
}

static bool has_new_build(const struct held_file *file) {
    struct binary *now = file->is_copied ? binary_open(file->set.module.path, NULL) : NULL;
    bool differs = now && !g_str_equal(binary_build_id(now), file->set.module.build_id);
    binary_free(now);
    return differs;
}

static bool is_hidden(struct held_file *file) {
    const struct file_set *set = &file->set;
    if (check_overwritten(file))
        return file->is_copied;
    return set->fds[FILE_DEBUG] >= 0 || set->fds[FILE_SHARED_DEBUG] >= 0 ||
           (file->original >= 0 &&
            (!mapped_file_is_at(file->original, set->module.path) || has_new_build(file)));
}

static void hand_over_if_hidden(const struct held_files *files, struct held_file *file) {
    const struct probe_listener *listener = &files->session->options->listener;
    if (!listener->hidden_files || file->handed_over || !is_hidden(file))
        return;
    file->handed_over = true;
    listener->hidden_files(listener->context, &file->set);
}

static struct binary *open_sampled(void *context, uint32_t number) {
    struct held_files *files = context;
    struct held_file *file = file_of(files, number);
    file->set.sampled = true;
    copy_code(files, file);
    hand_over_if_hidden(files, file);
    return file_set_open(&file->set, FILE_CODE);
}

struct module_source held_files_source(struct held_files *files) {
    return (struct module_source){describe, open_sampled, files, is_current};
}

bool held_files_is_jit(const struct held_files *files, const struct mapping *mapping) {
    return g_str_equal(file_of(files, mapping->module)->set.module.path, "[jit]");
}

void held_files_keep(struct held_files *files, const struct mapping *mapping) {
    struct held_file *file = file_of(files, mapping->module);
    copy_code(files, file);
    file->set.sampled |= file->is_overwritten;
}

void held_files_announce(const struct held_files *files, const struct mapping *mapping,
                         uint64_t address) {
    const struct probe_listener *listener = &files->session->options->listener;
    const struct held_file *file = file_of(files, mapping->module);
    if (listener->new_code && is_on_disk(&file->set.module))
        listener->new_code(listener->context, &file->set.module, mapping, address);
}

void held_files_finish(struct held_files *files) {
    ARRAY_EACH(struct held_file, file, files->all) {
        hand_over_if_hidden(files, file);
        if (!file->set.sampled || file->set.fds[FILE_CODE] >= 0 || !is_on_disk(&file->set.module))
            continue;
        g_autofree char *text =
            file->is_overwritten
                ? g_strdup_printf("%s was overwritten before it could be copied, so some of its "
                                  "time has no names; "
                                  "give each build a name of its own",
                                  file->set.module.path)
                : g_strdup_printf(
                      "could not open %s as it was mapped, so its time has no addresses; if it "
                      "was deleted or replaced, use sudo, or else raise ulimit -n",
                      file->set.module.path);
        uint32_t number = file - &g_array_index(files->all, struct held_file, 0);
        session_put_note(files->session, (struct note){text, BLIND_TO_MODULE, number});
    }
}
