#include "rewrite/files/replace.h"

#include "core/base/scoped.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>

/* One a folder is enough, as files are written one at a time. */
static char *draft_beside(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    return g_build_filename(folder, ".dodprof-draft", NULL);
}

void file_remove_draft(const char *path) {
    g_autofree char *draft = draft_beside(path);
    unlink(draft);
}

static bool write_content(int fd, GBytes *content) {
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(pwrite(fd, bytes + done, size - done, (off_t)done));
        if (written < 0)
            return false;
        done += written;
    }
    return ftruncate(fd, (off_t)size) == 0 && fsync(fd) == 0;
}

/* Access control lists and security labels are among them. */
static bool copy_attributes(int from, int to) {
    g_autofree char *names = g_malloc(XATTR_LIST_MAX), *value = g_malloc(XATTR_SIZE_MAX);
    ssize_t length = flistxattr(from, names, XATTR_LIST_MAX);
    if (length < 0)
        return errno == ENOTSUP;
    fremovexattr(to, "system.posix_acl_access"); /* inherited from the folder */
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        ssize_t size = fgetxattr(from, name, value, XATTR_SIZE_MAX);
        if (size < 0 || fsetxattr(to, name, value, size, 0) != 0)
            return false;
    }
    return true;
}

static int draft_open(const char *draft) {
    unlink(draft);
    return open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

/* Closes the draft, and renames it if it is complete. Otherwise it goes, and errno says why. */
static bool draft_finish(int fd, bool complete, const char *draft, const char *path) {
    bool renamed = complete && rename(draft, path) == 0;
    int cause = errno;
    if (fd >= 0)
        close(fd);
    if (renamed) {
        g_autofree char *name = g_path_get_dirname(path);
        SCOPED_FD folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        fsync(folder);
    } else {
        unlink(draft);
    }
    errno = cause;
    return renamed;
}

static bool replace_by_rename(int old, const struct stat *status, const char *path,
                              GBytes *content) {
    g_autofree char *draft = draft_beside(path);
    int fd = draft_open(draft);
    bool complete = fd >= 0 && fchown(fd, status->st_uid, status->st_gid) == 0 &&
                    copy_attributes(old, fd) && fchmod(fd, status->st_mode & ALLPERMS) == 0 &&
                    write_content(fd, content);
    return draft_finish(fd, complete, draft, path);
}

/* The space is reserved first, and the old content goes back if the write fails all the same. */
static bool replace_in_place(int fd, const char *path, GBytes *content) {
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GBytes) old = g_file_load_bytes(file, NULL, NULL, NULL);
    off_t size = (off_t)g_bytes_get_size(content);
    if (!old || (size && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP))
        return false;
    if (write_content(fd, content))
        return true;
    int cause = errno;
    write_content(fd, old);
    errno = cause;
    return false;
}

static bool fail_to_write(const char *path, GError **error) {
    return fail(error, "cannot write %s: %s; %s", path, g_strerror(errno),
                errno == ENOSPC || errno == EDQUOT ? "free some space"
                                                   : "check that it is writable");
}

bool file_replace(const char *path, GBytes *content, GError **error) {
    SCOPED_FD fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_to_write(path, error);
    /* Only a write in place keeps hard links and another user's ownership, and needs no room. */
    return (status.st_nlink == 1 && replace_by_rename(fd, &status, path, content)) ||
           replace_in_place(fd, path, content) || fail_to_write(path, error);
}

bool file_write_private(const char *path, GBytes *content, const struct file_owner *owner,
                        GError **error) {
    g_autofree char *draft = draft_beside(path);
    int fd = draft_open(draft);
    /* EPERM is a file system without owners, such as FAT. */
    bool complete = fd >= 0 &&
                    (!owner || fchown(fd, owner->uid, owner->gid) == 0 || errno == EPERM) &&
                    write_content(fd, content);
    return draft_finish(fd, complete, draft, path) || fail_to_write(path, error);
}
