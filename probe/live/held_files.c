#include "probe/live/held_files.h"

#include "core/base/list.h"
#include "probe/live/mapped_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct held_file {
    struct module module;
    int fd; /* -1 if the file is out of reach */
    bool sampled, handed_over;
};

struct held_files {
    struct session *session;
    time_t started_at;
    GArray *all; /* by module number */
    GStringChunk *strings;
};

struct held_files *held_files_new(struct session *session) {
    struct held_files *files = g_new(struct held_files, 1);
    *files = (struct held_files){session, time(NULL),
                                 g_array_new(false, false, sizeof(struct held_file)),
                                 g_string_chunk_new(4096)};
    return files;
}

void held_files_free(struct held_files *files) {
    ARRAY_EACH(struct held_file, file, files->all) {
        if (file->fd >= 0)
            close(file->fd);
    }
    g_array_unref(files->all);
    g_string_chunk_free(files->strings);
    g_free(files);
}

static bool is_on_disk(const struct module *module) {
    return module->path[0] == '/';
}

static struct binary *read_binary(const struct held_file *file) {
    int fd = file->fd < 0 ? -1 : fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    return fd < 0 ? NULL : binary_open_fd(fd, file->module.path, NULL);
}

static void describe(void *context, G_GNUC_UNUSED uint32_t number, const struct perf_item *mmap,
                     struct module *module) {
    struct held_files *files = context;
    struct held_file file = {.module = *module, .fd = -1};
    file.module.path = g_string_chunk_insert(files->strings, module->path);
    if (strcmp(module->path, "[vdso]") == 0)
        file.fd = mapped_file_vdso();
    else if (is_on_disk(module))
        file.fd = mapped_file_open(mmap, module->path, files->started_at);

    SCOPED(binary) binary = read_binary(&file);
    file.module.build_id =
        g_string_chunk_insert(files->strings, binary ? binary_build_id(binary) : "");
    struct stat status;
    if (binary && is_on_disk(module) && fstat(file.fd, &status) == 0) {
        file.module.size = status.st_size;
        file.module.modified_at = status.st_mtime;
    }
    *module = file.module;
    g_array_append_val(files->all, file);
}

static void hand_over_if_hidden(const struct held_files *files, struct held_file *file) {
    const struct probe_listener *listener = &files->session->options->listener;
    if (!listener->hidden_file || file->fd < 0 || file->handed_over || !is_on_disk(&file->module) ||
        mapped_file_is_at(file->fd, file->module.path))
        return;
    file->handed_over = true;
    listener->hidden_file(listener->context, &file->module, file->fd);
}

static struct binary *open_sampled(void *context, uint32_t number) {
    struct held_files *files = context;
    struct held_file *file = &g_array_index(files->all, struct held_file, number);
    file->sampled = true;
    hand_over_if_hidden(files, file);
    return read_binary(file);
}

struct module_source held_files_source(struct held_files *files) {
    return (struct module_source){describe, open_sampled, files};
}

void held_files_announce(const struct held_files *files, const struct mapping *mapping,
                         uint64_t address) {
    const struct probe_listener *listener = &files->session->options->listener;
    const struct held_file *file = &g_array_index(files->all, struct held_file, mapping->module);
    if (listener->new_code && is_on_disk(&file->module))
        listener->new_code(listener->context, &file->module, mapping, address);
}

void held_files_finish(struct held_files *files) {
    ARRAY_EACH(struct held_file, file, files->all) {
        hand_over_if_hidden(files, file);
        if (!file->sampled || file->fd >= 0 || !is_on_disk(&file->module))
            continue;
        g_autofree char *text = g_strdup_printf(
            "could not open %s as it was mapped, so its time has no addresses; if it "
            "was deleted or replaced, use sudo, or else raise ulimit -n",
            file->module.path);
        uint32_t number = file - &g_array_index(files->all, struct held_file, 0);
        session_put_note(files->session, (struct note){text, BLIND_TO_MODULE, number});
    }
}
