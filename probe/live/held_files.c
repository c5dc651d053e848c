#include "probe/live/held_files.h"

#include "core/base/list.h"
#include "core/code/find.h"
#include "probe/live/mapped_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct held_file {
    struct file_set set; /* without code if that is out of reach */
    bool handed_over;
};

struct held_files {
    struct session *session;
    time_t started_at;
    uint32_t first_tid; /* to map a file */
    GArray *all;        /* by module number */
};

struct held_files *held_files_new(struct session *session) {
    struct held_files *files = g_new(struct held_files, 1);
    *files = (struct held_files){session, time(NULL), 0,
                                 g_array_new(false, false, sizeof(struct held_file))};
    return files;
}

void held_files_free(struct held_files *files) {
    ARRAY_EACH(struct held_file, file, files->all) {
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

static void describe(void *context, G_GNUC_UNUSED uint32_t number, const struct perf_item *mmap,
                     struct module *module) {
    struct held_files *files = context;
    struct file_set set = {.module = *module, .fds = {-1, -1, -1}};
    set.module.path = g_strdup(module->path);
    uint32_t tid = 0;
    if (strcmp(module->path, "[vdso]") == 0)
        set.fds[FILE_CODE] = mapped_file_vdso();
    else if (is_on_disk(module))
        tid = hold_code(files, &set, *mmap);

    SCOPED(binary) binary = file_set_open(&set, FILE_CODE);
    set.module.build_id = g_strdup(binary ? binary_build_id(binary) : "");
    struct stat status;
    if (binary && is_on_disk(module) && fstat(set.fds[FILE_CODE], &status) == 0) {
        set.module.size = status.st_size;
        set.module.modified_at = status.st_mtime;
        hold_debug_files(&set, binary, tid);
    }
    *module = set.module;
    g_array_append_vals(files->all, &(struct held_file){.set = set}, 1);
}

static bool is_hidden(const struct file_set *set) {
    return set->fds[FILE_DEBUG] >= 0 || set->fds[FILE_SHARED_DEBUG] >= 0 ||
           (set->fds[FILE_CODE] >= 0 && is_on_disk(&set->module) &&
            !mapped_file_is_at(set->fds[FILE_CODE], set->module.path));
}

static void hand_over_if_hidden(const struct held_files *files, struct held_file *file) {
    const struct probe_listener *listener = &files->session->options->listener;
    if (!listener->hidden_files || file->handed_over || !is_hidden(&file->set))
        return;
    file->handed_over = true;
    listener->hidden_files(listener->context, &file->set);
}

static struct binary *open_sampled(void *context, uint32_t number) {
    struct held_files *files = context;
    struct held_file *file = &g_array_index(files->all, struct held_file, number);
    file->set.sampled = true;
    hand_over_if_hidden(files, file);
    return file_set_open(&file->set, FILE_CODE);
}

struct module_source held_files_source(struct held_files *files) {
    return (struct module_source){describe, open_sampled, files};
}

void held_files_announce(const struct held_files *files, const struct mapping *mapping,
                         uint64_t address) {
    const struct probe_listener *listener = &files->session->options->listener;
    const struct held_file *file = &g_array_index(files->all, struct held_file, mapping->module);
    if (listener->new_code && is_on_disk(&file->set.module))
        listener->new_code(listener->context, &file->set.module, mapping, address);
}

void held_files_finish(struct held_files *files) {
    ARRAY_EACH(struct held_file, file, files->all) {
        hand_over_if_hidden(files, file);
        if (!file->set.sampled || file->set.fds[FILE_CODE] >= 0 || !is_on_disk(&file->set.module))
            continue;
        g_autofree char *text = g_strdup_printf(
            "could not open %s as it was mapped, so its time has no addresses; if it "
            "was deleted or replaced, use sudo, or else raise ulimit -n",
            file->set.module.path);
        uint32_t number = file - &g_array_index(files->all, struct held_file, 0);
        session_put_note(files->session, (struct note){text, BLIND_TO_MODULE, number});
    }
}
