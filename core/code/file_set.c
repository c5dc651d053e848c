#include "core/code/file_set.h"

#include <fcntl.h>

static int duplicate(int fd) {
    return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

struct file_set file_set_copy(const struct file_set *set) {
    struct file_set copy = *set;
    copy.module.path = g_strdup(set->module.path);
    copy.module.build_id = g_strdup(set->module.build_id);
    for (int role = 0; role < FILE_ROLES; role++)
        copy.fds[role] = duplicate(set->fds[role]);
    return copy;
}

void file_set_clear(void *copy) {
    struct file_set *set = copy;
    g_free((char *)set->module.path);
    g_free((char *)set->module.build_id);
    for (int role = 0; role < FILE_ROLES; role++)
        if (set->fds[role] >= 0)
            close(set->fds[role]);
}

struct binary *file_set_open(const struct file_set *set, enum file_role role) {
    int fd = duplicate(set->fds[role]);
    return fd < 0 ? NULL : binary_open_fd(fd, set->module.path, NULL);
}
