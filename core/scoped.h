/* g_autoptr for our own structs, which have no typedef: `SCOPED(profile) old = profile_new();`. */
#pragma once

#define DEFINE_SCOPED(tag, release)                                                                \
    static inline void tag##_leave_scope(struct tag **slot) {                                      \
        if (*slot)                                                                                 \
            release(*slot);                                                                        \
    }
#define SCOPED(tag) __attribute__((cleanup(tag##_leave_scope))) struct tag *
