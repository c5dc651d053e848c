/* The open files of one module, for when their paths do not lead to them from here. */
#pragma once
#include "core/code/binary.h"
#include "core/recording/records.h"

enum file_role {
    FILE_CODE,
    FILE_DEBUG,
    FILE_SHARED_DEBUG, /* what dwz has moved out of several debug files */
    FILE_ROLES,
};

struct file_set {
    struct module module;
    int fds[FILE_ROLES]; /* -1 for none */
    bool sampled;        /* a sample or one of its callers lay in the module */
};

/* The copy has its own strings and descriptors. */
struct file_set file_set_copy(const struct file_set *set);
/* Takes a copy; it suits g_array_set_clear_func. */
void file_set_clear(void *copy);
/* NULL if it has no such file. The set keeps its descriptor. */
struct binary *file_set_open(const struct file_set *set, enum file_role role);
