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
    GBytes *versions[VERSIONS_MAX]; /* NULL where it is the old one */
    bool varies;
};

struct snapshot {
    GArray *files;
};

static void clear_file(void *item) {
    struct kept_file *file = item;
    g_free(file->path);
    for (unsigned version = 0; version < VERSIONS_MAX; version++)
        g_bytes_unref(file->versions[version]);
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

void snapshot_forget(struct snapshot *snapshot, unsigned version) {
    ARRAY_EACH(struct kept_file, file, snapshot->files) {
        g_clear_pointer(&file->versions[version], g_bytes_unref);
    }
}

bool snapshot_keep(struct snapshot *snapshot, unsigned version) {
    snapshot_forget(snapshot, version);
    bool changed = false;
    ARRAY_EACH(struct kept_file, file, snapshot->files) {
        /* A file that a failed build has removed counts as empty. */
        g_autoptr(GBytes) content = content_of(file->path, NULL);
        content = content ? content : g_bytes_new("", 0);
        if (!g_bytes_equal(content, file->versions[VERSION_OLD])) {
            file->versions[version] = g_steal_pointer(&content);
            file->varies = changed = true;
        }
    }
    return changed;
}

static bool create(const struct kept_file *file, unsigned version, GError **error) {
    size_t size;
    const char *content =
        g_bytes_get_data(file->versions[version] ?: file->versions[VERSION_OLD], &size);
    /* Durable, so that the disk is at rest again when the timing starts. */
    return g_file_set_contents_full(file->path, content, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    (int)(file->status.st_mode & ACCESSPERMS), error) &&
           (geteuid() != 0 || lchown(file->path, file->status.st_uid, file->status.st_gid) == 0 ||
            fail(error, "cannot give %s back to its owner: %s", file->path, g_strerror(errno)));
}

bool snapshot_install(const struct snapshot *snapshot, unsigned version, GError **error) {
    ARRAY_EACH(struct kept_file, file, snapshot->files) {
        if (!file->varies)
            continue;
        if (!create(file, version, error))
            return false;
        /* If tune is killed now, the next build must not take the old program for up to date. */
        if (version == VERSION_OLD)
            utimensat(AT_FDCWD, file->path,
                      (struct timespec[]){file->status.st_atim, file->status.st_mtim},
                      AT_SYMLINK_NOFOLLOW);
    }
    return true;
}

bool snapshot_restore(const struct snapshot *snapshot, GError **error) {
    ARRAY_EACH(struct kept_file, file, snapshot->files) {
        if (file->varies && !(g_file_test(file->path, G_FILE_TEST_EXISTS)
                                  ? file_replace(file->path, file->versions[VERSION_OLD], error)
                                  : create(file, VERSION_OLD, error)))
            return false;
    }
    return true;
}
