#include "cli/tune/binaries.h"

#include "core/list.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>

struct kept_file {
    char *path;
    struct stat status;
    GBytes *versions[2]; /* the new one is NULL if the file is unchanged */
};

struct binaries {
    GArray *files;
};

static void clear_file(void *item) {
    struct kept_file *file = item;
    g_free(file->path);
    g_bytes_unref(file->versions[VERSION_OLD]);
    g_bytes_unref(file->versions[VERSION_NEW]);
}

static GBytes *content_of(const char *path, GError **error) {
    g_autoptr(GFile) file = g_file_new_for_path(path);
    return g_file_load_bytes(file, NULL, NULL, error);
}

struct binaries *binaries_keep(const GPtrArray *paths, GError **error) {
    SCOPED(binaries) binaries = g_new(struct binaries, 1);
    binaries->files = g_array_new(false, false, sizeof(struct kept_file));
    g_array_set_clear_func(binaries->files, clear_file);
    for (guint i = 0; i < paths->len; i++) {
        struct kept_file file = {0};
        if (stat(paths->pdata[i], &file.status) != 0)
            continue;
        if (!(file.versions[VERSION_OLD] = content_of(paths->pdata[i], error)))
            return NULL;
        file.path = g_strdup(paths->pdata[i]);
        g_array_append_val(binaries->files, file);
    }
    return g_steal_pointer(&binaries);
}

void binaries_free(struct binaries *binaries) {
    g_array_unref(binaries->files);
    g_free(binaries);
}

bool binaries_find_changes(struct binaries *binaries) {
    bool changed = false;
    ARRAY_EACH(struct kept_file, file, binaries->files) {
        /* A file that a failed build has removed counts as empty. */
        g_autoptr(GBytes) content = content_of(file->path, NULL);
        content = content ? content : g_bytes_new("", 0);
        g_clear_pointer(&file->versions[VERSION_NEW], g_bytes_unref);
        if (!g_bytes_equal(content, file->versions[VERSION_OLD])) {
            file->versions[VERSION_NEW] = g_steal_pointer(&content);
            changed = true;
        }
    }
    return changed;
}

bool binaries_install(const struct binaries *binaries, enum version version, GError **error) {
    ARRAY_EACH(struct kept_file, file, binaries->files) {
        if (!file->versions[VERSION_NEW])
            continue;
        size_t size;
        const char *content = g_bytes_get_data(file->versions[version], &size);
        /* Durable, so that the disk is at rest again when the timing starts. */
        if (!g_file_set_contents_full(file->path, content, (gssize)size,
                                      G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                      (int)(file->status.st_mode & ACCESSPERMS), error))
            return false;
        if (geteuid() == 0 && lchown(file->path, file->status.st_uid, file->status.st_gid) != 0)
            return fail(error, "cannot give %s back to its owner: %s", file->path,
                        g_strerror(errno));
    }
    return true;
}
