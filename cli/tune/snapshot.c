#include "cli/tune/snapshot.h"

#include "core/base/list.h"
#include "rewrite/files/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>

struct kept_file {
    char *path;
    struct stat status;
    GBytes *versions[2]; /* the new one is NULL if the file is unchanged */
};

struct snapshot {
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

struct snapshot *snapshot_take(const GPtrArray *paths, GError **error) {
    SCOPED(snapshot) snapshot = g_new(struct snapshot, 1);
    snapshot->files = g_array_new(false, false, sizeof(struct kept_file));
    g_array_set_clear_func(snapshot->files, clear_file);
    for (guint i = 0; i < paths->len; i++) {
        struct kept_file file = {0};
        if (stat(paths->pdata[i], &file.status) != 0)
            continue;
        if (!(file.versions[VERSION_OLD] = content_of(paths->pdata[i], error)))
            return NULL;
        file.path = g_strdup(paths->pdata[i]);
        g_array_append_val(snapshot->files, file);
    }
    return g_steal_pointer(&snapshot);
}

void snapshot_free(struct snapshot *snapshot) {
    g_array_unref(snapshot->files);
    g_free(snapshot);
}

bool snapshot_find_changes(struct snapshot *snapshot) {
    bool changed = false;
    ARRAY_EACH(struct kept_file, file, snapshot->files) {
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

static bool create(const struct kept_file *file, enum version version, GError **error) {
    size_t size;
    const char *content = g_bytes_get_data(file->versions[version], &size);
    /* Durable, so that the disk is at rest again when the timing starts. */
    return g_file_set_contents_full(file->path, content, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    (int)(file->status.st_mode & ACCESSPERMS), error) &&
           (geteuid() != 0 || lchown(file->path, file->status.st_uid, file->status.st_gid) == 0 ||
            fail(error, "cannot give %s back to its owner: %s", file->path, g_strerror(errno)));
}

bool snapshot_install(const struct snapshot *snapshot, enum version version, GError **error) {
    ARRAY_EACH(struct kept_file, file, snapshot->files) {
        if (file->versions[VERSION_NEW] && !create(file, version, error))
            return false;
    }
    return true;
}

bool snapshot_restore(const struct snapshot *snapshot, GError **error) {
    ARRAY_EACH(struct kept_file, file, snapshot->files) {
        if (file->versions[VERSION_NEW] &&
            !(g_file_test(file->path, G_FILE_TEST_EXISTS)
                  ? file_replace(file->path, file->versions[VERSION_OLD], error)
                  : create(file, VERSION_OLD, error)))
            return false;
    }
    return true;
}
