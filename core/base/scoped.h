/* g_autoptr for our own structs, which have no typedef: `SCOPED(profile) old = profile_new();`. */
#pragma once
#include <unistd.h>

#define DEFINE_SCOPED(tag, release)                                                                \
    static inline void tag##_leave_scope(struct tag **slot) {                                      \
        if (*slot)                                                                                 \
            release(*slot);                                                                        \
    }
#define SCOPED(tag) __attribute__((cleanup(tag##_leave_scope))) struct tag *

static inline void fd_leave_scope(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}
/* A descriptor, or -1. */
#define SCOPED_FD __attribute__((cleanup(fd_leave_scope))) int
