#include "probe/live/mapped_file.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The target chooses what its paths lead to, and merely opening a device can act on it. */
static int open_regular(const char *path, struct stat *status) {
    int place = open(path, O_PATH | O_CLOEXEC);
    if (place < 0)
        return -1;
    g_autofree char *pinned = g_strdup_printf("/proc/self/fd/%d", place);
    bool regular = fstat(place, status) == 0 && S_ISREG(status->st_mode);
    int fd = regular ? open(pinned, O_RDONLY | O_CLOEXEC) : -1;
    close(place);
    return fd;
}

int mapped_file_open(const struct perf_item *mmap, const char *path, time_t unchanged_since) {
    uint64_t start = mmap->mmap.start, end = start + mmap->mmap.size;
    g_autofree char *rooted = g_strdup_printf("/proc/%u/root%s", mmap->tid, path);
    g_autofree char *program = g_strdup_printf("/proc/%u/exe", mmap->tid);
    g_autofree char *mapping =
        g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mmap->tid, start, end);
    const char *candidates[] = {rooted, mapping, program, path};
    struct stat status;
    /* Device numbers are not compared: on btrfs and overlayfs, stat gives others. */
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        int fd = open_regular(candidates[i], &status);
        if (fd >= 0 && status.st_ino == mmap->mmap.inode)
            return fd;
        if (fd >= 0)
            close(fd);
    }

    /* Some stacked file systems give other inode numbers too. */
    bool deleted = strcmp(mmap->mmap.path, path) != 0;
    int fd = deleted ? -1 : open_regular(rooted, &status);
    if (fd < 0 || status.st_ctime < unchanged_since)
        return fd;
    close(fd);
    return -1;
}

int mapped_file_vdso(void) {
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd < 0)
        return -1;
    ssize_t size = (ssize_t)(image->e_shoff + image->e_shnum * image->e_shentsize);
    if (pwrite(fd, image, size, 0) == size)
        return fd;
    close(fd);
    return -1;
}

bool mapped_file_is_at(int fd, const char *path) {
    struct stat held, named;
    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && is_same_file(&held, &named);
}
