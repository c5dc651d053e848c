#include "cli/run/kept_files.h"

#include "core/base/list.h"
#include "core/base/paths.h"
#include "core/code/file_set.h"
#include "core/code/find.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define MARK ".dodprof" /* an empty file, without which the folder is someone else's */

enum { CHUNK_BYTES = 1 << 20 };

static const char *const generations[] = {"", ".old", ".old.spare"};

void kept_files_add_folders(const char *path, GStrvBuilder *folders) {
    for (size_t i = 0; i < G_N_ELEMENTS(generations); i++) {
        if (!g_str_has_suffix(path, generations[i]))
            continue;
        int length = (int)(strlen(path) - strlen(generations[i]));
        g_autofree char *folder = g_strdup_printf("%.*s" KEPT_FILES_ENDING, length, path);
        g_strv_builder_add(folders, folder);
    }
}

/* All goes through the descriptor, since root may be writing where another user can rename. */
struct folder {
    char *path;
    int fd;
    const struct file_owner *owner;
};

static bool refuse(const struct folder *folder, GError **error) {
    return fail(error, "cannot write in %s: %s; name another recording with -o", folder->path,
                g_strerror(errno));
}

static bool hand_to_owner(const struct folder *folder, int fd) {
    /* EPERM is a file system without owners, such as FAT. */
    return !folder->owner || fchown(fd, folder->owner->uid, folder->owner->gid) == 0 ||
           errno == EPERM;
}

static int create_file(const struct folder *folder, const char *name) {
    return openat(folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

static bool open_folder(struct folder *folder, bool create, GError **error) {
    bool made = create && mkdir(folder->path, S_IRWXU) == 0;
    if (create && !made && errno != EEXIST)
        return refuse(folder, error);
    folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    bool ours =
        fstat(folder->fd, &status) == 0 &&
        (status.st_uid == geteuid() || (folder->owner && status.st_uid == folder->owner->uid));
    if (!ours || (!made && fstatat(folder->fd, MARK, &status, AT_SYMLINK_NOFOLLOW) != 0))
        return fail(error,
                    "%s exists and is not this user's folder of dodprof; move it away, or name "
                    "another recording with -o",
                    folder->path);
    if (!made)
        return true;
    SCOPED_FD mark = create_file(folder, MARK);
    return (mark >= 0 && hand_to_owner(folder, folder->fd)) || refuse(folder, error);
}

static bool copy_bytes(const struct folder *folder, int from, int to, GError **error) {
    struct output output = {.path = folder->path, .fd = to};
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    for (ssize_t size; (size = pread(from, chunk, CHUNK_BYTES, (off_t)output.size));) {
        if (size < 0)
            return refuse(folder, error);
        if (!output_append(&output, chunk, size, error))
            return false;
    }
    return hand_to_owner(folder, to) || refuse(folder, error);
}

static bool keep(const struct folder *folder, int fd, const char *name, uint64_t *bytes,
                 GError **error) {
    struct stat status;
    struct statvfs disk;
    if (fstat(fd, &status) != 0 || fstatvfs(folder->fd, &disk) != 0)
        return refuse(folder, error);
    *bytes += status.st_size;
    /* A copy's time says which recording needed it last. */
    if (utimensat(folder->fd, name, NULL, AT_SYMLINK_NOFOLLOW) == 0)
        return true;
    /* The target may need this disk too. */
    if ((uint64_t)status.st_size > disk.f_bavail * disk.f_frsize / 2)
        return fail(error, "%s would take over half of the free space; record to another disk",
                    name);
    g_autofree char *temporary = g_strdup_printf(".%08x.tmp", g_random_int());
    SCOPED_FD copy = create_file(folder, temporary);
    if (copy < 0)
        return refuse(folder, error);
    bool kept = copy_bytes(folder, fd, copy, error) &&
                (renameat(folder->fd, temporary, folder->fd, name) == 0 || refuse(folder, error));
    if (!kept)
        unlinkat(folder->fd, temporary, 0);
    return kept;
}

static char *name_of(const struct file_set *set, enum file_role role) {
    if (role != FILE_SHARED_DEBUG)
        return find_name_of_copy(&set->module, role == FILE_DEBUG);
    SCOPED(binary) shared = file_set_open(set, role);
    return g_strdup_printf("shared-%s.debug", shared ? binary_build_id(shared) : "");
}

/* The analysis looks for a type's definition in all but the system's unsampled modules. */
static bool is_needed(const struct file_set *set) {
    return set->sampled || !path_is_system_binary(set->module.path);
}

static bool keep_all(const struct folder *folder, const GArray *sets, uint64_t *bytes,
                     GError **error) {
    ARRAY_EACH(const struct file_set, set, sets) {
        for (int role = 0; role < FILE_ROLES && is_needed(set); role++) {
            g_autofree char *name = set->fds[role] < 0 ? NULL : name_of(set, role);
            if (name && !keep(folder, set->fds[role], name, bytes, error))
                return false;
        }
    }
    return true;
}

static int64_t modified_at(const struct stat *status) {
    return status->st_mtim.tv_sec * G_USEC_PER_SEC + status->st_mtim.tv_nsec / 1000;
}

static void prune(const struct folder *folder, const char *path) {
    int64_t oldest = g_get_real_time();
    struct stat status;
    for (size_t i = 0; i < G_N_ELEMENTS(generations); i++) {
        g_autofree char *recording = g_strconcat(path, generations[i], NULL);
        if (stat(recording, &status) == 0)
            oldest = MIN(oldest, modified_at(&status));
    }
    g_autofree char *pinned = g_strdup_printf("/proc/self/fd/%d", folder->fd);
    g_autoptr(GDir) listing = g_dir_open(pinned, 0, NULL);
    bool empty = listing;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (!g_str_equal(name, MARK))
            empty &= fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                     modified_at(&status) < oldest && unlinkat(folder->fd, name, 0) == 0;
    if (empty && unlinkat(folder->fd, MARK, 0) == 0)
        rmdir(folder->path);
}

bool kept_files_store(const char *path, const GArray *sets, const struct file_owner *owner,
                      uint64_t *bytes, GError **error) {
    bool needed = false;
    ARRAY_EACH(const struct file_set, set, sets) {
        needed |= is_needed(set);
    }
    *bytes = 0;
    g_autofree char *folder_path = g_strconcat(path, KEPT_FILES_ENDING, NULL);
    struct folder folder = {folder_path, -1, owner};
    bool opened = open_folder(&folder, needed, needed ? error : NULL);
    G_GNUC_UNUSED SCOPED_FD fd = folder.fd;
    if (!opened)
        return !needed;
    bool kept = keep_all(&folder, sets, bytes, error);
    prune(&folder, path);
    return kept;
}
