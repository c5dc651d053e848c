#include "core/recording/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_on_errno(const struct output *output, int cause, GError **error) {
    const char *remedy = cause == ENOSPC || cause == EDQUOT ? "free some space, or "
                         : cause == EFBIG                   ? "raise ulimit -f, or "
                         : cause == ENOENT                  ? "create its folder, or "
                                                            : "";
    return fail(error, "cannot write %s: %s; %sname another file with -o", output->path,
                g_strerror(cause), remedy);
}

static bool check_replaceable(const struct output *output, GError **error) {
    struct stat status;
    if (fstatat(output->folder, output->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || fail_on_errno(output, errno, error);
    if (!S_ISREG(status.st_mode))
        return fail(error, "cannot write %s: it is %s; name a regular file with -o", output->path,
                    S_ISLNK(status.st_mode)   ? "a symbolic link, which dodprof does not follow"
                    : S_ISDIR(status.st_mode) ? "a folder"
                                              : "a device, pipe or socket");
    return true;
}

bool output_open(struct output *output, const char *path, const struct file_owner *owner,
                 GError **error) {
    *output = (struct output){.path = g_strdup(path), .folder = -1, .fd = -1};
    if (!*path || g_str_has_suffix(path, "/") || g_str_equal(path, "-"))
        return fail(error, "cannot record to '%s'; name a regular file with -o", path);
    output->name = g_path_get_basename(path);
    output->old_name = g_strconcat(output->name, ".old", NULL);
    output->temporary_name = g_strdup_printf(".dodprof-%08x.tmp", g_random_int());

    g_autofree char *folder = g_path_get_dirname(path);
    output->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (output->folder < 0)
        return fail_on_errno(output, errno, error);
    if (!check_replaceable(output, error))
        return false;
    output->fd = openat(output->folder, output->temporary_name,
                        O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (output->fd < 0)
        return fail_on_errno(output, errno, error);
    /* EPERM is a file system without owners, such as FAT. */
    if (owner && fchown(output->fd, owner->uid, owner->gid) != 0 && errno != EPERM)
        return fail_on_errno(output, errno, error);
    return true;
}

/* Returns errno, or 0. */
static int write_all(int fd, const char *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(fd, bytes + done, size - done, (off_t)(offset + done)));
        if (written <= 0)
            return written ? errno : ENOSPC;
        done += written;
    }
    return 0;
}

bool output_append(struct output *output, const void *bytes, size_t size, GError **error) {
    /* Past `ulimit -f` the kernel sends a fatal signal. Ignoring it would pass on to the target. */
    sigset_t too_large, before;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &before);
    int cause = write_all(output->fd, bytes, size, output->size);
    if (cause == EFBIG)
        sigtimedwait(&too_large, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (cause) {
        /* Should this fail too, readers take the rest as a cut tail. */
        (void)!ftruncate(output->fd, (off_t)output->size);
        return fail_on_errno(output, cause, error);
    }
    output->size += size;
    return true;
}

static bool move(const struct output *output, const char *from, const char *to) {
    return renameat(output->folder, from, output->folder, to) == 0;
}

bool output_publish(struct output *output, GError **error) {
    if (output->published)
        return true;
    if (!check_replaceable(output, error))
        return false;
    output->displaced = move(output, output->name, output->old_name);
    if (!output->displaced && errno != ENOENT)
        return fail(error, "cannot keep the previous %s as %s: %s; name another file with -o",
                    output->path, output->old_name, g_strerror(errno));
    if (!move(output, output->temporary_name, output->name)) {
        int cause = errno;
        if (output->displaced)
            move(output, output->old_name, output->name);
        return fail_on_errno(output, cause, error);
    }
    output->published = true;
    return true;
}

/* Another recorder may have taken the name since. */
static bool holds_its_name(const struct output *output) {
    struct stat ours, named;
    return fstat(output->fd, &ours) == 0 &&
           fstatat(output->folder, output->name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

void output_withdraw(struct output *output) {
    if (!output->published || !holds_its_name(output))
        return;
    if (!output->displaced || !move(output, output->old_name, output->name))
        unlinkat(output->folder, output->name, 0);
}

void output_close(struct output *output) {
    if (output->fd >= 0) {
        if (!output->published)
            unlinkat(output->folder, output->temporary_name, 0);
        close(output->fd);
    }
    if (output->folder >= 0)
        close(output->folder);
    g_free(output->path);
    g_free(output->name);
    g_free(output->old_name);
    g_free(output->temporary_name);
}
