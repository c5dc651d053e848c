#include "core/recording/output.h"

#include "core/recording/reader.h"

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

enum { VACANT = -1 };

/* Sets `*worth`, to VACANT if there is nothing to keep. Fails for what is not dodprof's own. */
static bool inspect(const struct output *output, enum generation generation, int *worth,
                    GError **error) {
    const char *name = output->names[generation];
    struct stat status;
    *worth = VACANT;
    if (fstatat(output->folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || fail_on_errno(output, errno, error);
    g_autofree char *subject = generation == GENERATION_NEW
                                   ? g_strdup("it")
                                   : g_strdup_printf("%s, where an earlier recording goes,", name);
    if (!S_ISREG(status.st_mode))
        return fail(error, "cannot write %s: %s is %s; name a regular file with -o", output->path,
                    subject,
                    S_ISLNK(status.st_mode)   ? "a symbolic link, which dodprof does not follow"
                    : S_ISDIR(status.st_mode) ? "a folder"
                                              : "a device, pipe or socket");
    if (!status.st_size)
        return true;
    int fd = openat(output->folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return fail(error,
                    "cannot write %s: %s may not be a recording, and cannot be read (%s); move it "
                    "away, or name another file with -o",
                    output->path, subject, g_strerror(errno));
    enum worth found = WORTH_FULL;
    bool is_recording = recording_read_worth(fd, &found);
    close(fd);
    *worth = (int)found;
    return is_recording || fail(error,
                                "cannot write %s: %s exists and is not a dodprof recording; move "
                                "it away, or name another file with -o",
                                output->path, subject);
}

bool output_open(struct output *output, const char *path, const struct file_owner *owner,
                 GError **error) {
    *output = (struct output){.path = g_strdup(path), .folder = -1, .fd = -1};
    if (!*path || g_str_has_suffix(path, "/") || g_str_equal(path, "-"))
        return fail(error, "cannot record to '%s'; name a regular file with -o", path);
    char *name = output->names[GENERATION_NEW] = g_path_get_basename(path);
    output->names[GENERATION_OLD] = g_strconcat(name, ".old", NULL);
    output->names[GENERATION_SPARE] = g_strconcat(name, ".old.spare", NULL);
    output->temporary_name = g_strdup_printf(".dodprof-%08x.tmp", g_random_int());

    g_autofree char *folder = g_path_get_dirname(path);
    output->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (output->folder < 0)
        return fail_on_errno(output, errno, error);
    int worth;
    if (!inspect(output, GENERATION_NEW, &worth, error))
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

static bool move(const struct output *output, enum generation from, enum generation to,
                 GError **error) {
    return renameat(output->folder, output->names[from], output->folder, output->names[to]) == 0 ||
           fail(error, "cannot keep the previous %s as %s: %s; name another file with -o",
                output->names[from], output->names[to], g_strerror(errno));
}

/* Of three recordings the best two stay, and of equals the later. */
static bool make_room(const struct output *output, GError **error) {
    int previous, old, spare;
    if (!inspect(output, GENERATION_NEW, &previous, error))
        return false;
    if (previous == VACANT)
        return true;
    if (!inspect(output, GENERATION_OLD, &old, error) ||
        !inspect(output, GENERATION_SPARE, &spare, error))
        return false;
    int lesser = MIN(previous, old);
    if (lesser > WORTH_NOTHING && lesser >= spare &&
        !move(output, previous < old ? GENERATION_NEW : GENERATION_OLD, GENERATION_SPARE, error))
        return false;
    return previous < old || move(output, GENERATION_NEW, GENERATION_OLD, error);
}

bool output_publish(struct output *output, GError **error) {
    if (!make_room(output, error))
        return false;
    output->published = renameat(output->folder, output->temporary_name, output->folder,
                                 output->names[GENERATION_NEW]) == 0;
    return output->published || fail_on_errno(output, errno, error);
}

void output_settle(struct output *output, enum worth worth) {
    int spare;
    if (inspect(output, GENERATION_SPARE, &spare, NULL) && spare != VACANT && spare <= (int)worth)
        unlinkat(output->folder, output->names[GENERATION_SPARE], 0);
}

/* Another recorder may have taken the name since. */
static bool holds_its_name(const struct output *output) {
    struct stat ours, named;
    return fstat(output->fd, &ours) == 0 &&
           fstatat(output->folder, output->names[GENERATION_NEW], &named, AT_SYMLINK_NOFOLLOW) ==
               0 &&
           ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

void output_withdraw(struct output *output) {
    if (output->published && holds_its_name(output))
        unlinkat(output->folder, output->names[GENERATION_NEW], 0);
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
    for (int i = 0; i < GENERATION_COUNT; i++)
        g_free(output->names[i]);
    g_free(output->temporary_name);
}
