#include "core/base/cache.h"

#include "core/base/list.h"

#include <glib/gstdio.h>
#include <unistd.h>
#include <zlib.h>

/* So that a noisy measurement, or the index of a build that is gone, does not stay for ever. */
enum { KEPT_SECONDS = 30 * 24 * 3600, KEPT_BYTES = 256 << 20 };

struct kept {
    char *path;
    GStatBuf status;
};

static char *path_of(const char *name) {
    return g_build_filename(g_get_user_cache_dir(), "dodprof", name, NULL);
}

static uint32_t checksum(const char *name, const void *data, size_t size) {
    return crc32_z(crc32_z(0, (const void *)name, strlen(name)), data, size);
}

GBytes *cache_read(const char *name) {
    g_autofree char *path = path_of(name), *content = NULL;
    GStatBuf status;
    gsize size;
    uint32_t stored;
    if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > KEPT_BYTES ||
        ABS(time(NULL) - status.st_mtime) > KEPT_SECONDS ||
        !g_file_get_contents(path, &content, &size, NULL) || size < sizeof stored)
        return NULL;
    size -= sizeof stored;
    memcpy(&stored, content + size, sizeof stored);
    return stored == checksum(name, content, size)
               ? g_bytes_new_take(g_steal_pointer(&content), size)
               : NULL;
}

/* Under sudo, root must not make folders in the user's home. */
static bool is_own(const char *folder) {
    GStatBuf status;
    g_autofree char *parent = g_path_get_dirname(folder);
    if (g_stat(folder, &status) == 0)
        return status.st_uid == geteuid();
    return strlen(parent) < strlen(folder) && is_own(parent);
}

static int newest_first(const void *a, const void *b) {
    return COMPARE(((const struct kept *)b)->status.st_mtime,
                   ((const struct kept *)a)->status.st_mtime);
}

static void prune(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct kept));
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        struct kept file = {.path = path_of(name)};
        g_lstat(file.path, &file.status);
        g_array_append_val(files, file);
    }
    g_array_sort(files, newest_first);
    int64_t total = 0;
    ARRAY_EACH(struct kept, file, files) {
        if (total + file->status.st_size > KEPT_BYTES)
            g_unlink(file->path);
        else
            total += file->status.st_size;
        g_free(file->path);
    }
}

void cache_write(const char *name, const void *data, size_t size) {
    g_autofree char *path = path_of(name), *folder = g_path_get_dirname(path);
    if (!is_own(folder) || g_mkdir_with_parents(folder, 0700) != 0)
        return;
    uint32_t sum = checksum(name, data, size);
    g_autoptr(GString) content = g_string_new_len(data, (gssize)size);
    g_string_append_len(content, (const char *)&sum, sizeof sum);
    g_file_set_contents(path, content->str, (gssize)content->len, NULL);
    prune(folder);
}
