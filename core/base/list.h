/* A counted array that its owner allocates. */
#pragma once
#include <glib.h>
#include <stddef.h>

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
    }

/* An index into a list, where there may be no such item. */
enum { NONE = -1 };

/* Loops with `item` pointing at each element of a LIST, or of a GArray of `type`. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators
#define LIST_EACH(item, list)                                                                      \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)
#define ARRAY_EACH(type, item, array)                                                              \
    for (type *item = (type *)(void *)(array)->data;                                               \
         item && item < (type *)(void *)(array)->data + (array)->len; item++)
// NOLINTEND(bugprone-macro-parentheses)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators
#define ARRAY_KEEP(type, item, array, condition)                                                   \
    do {                                                                                           \
        guint kept = 0;                                                                            \
        ARRAY_EACH(type, item, array) {                                                            \
            if (condition)                                                                         \
                g_array_index(array, type, kept++) = *item;                                        \
        }                                                                                          \
        g_array_set_size(array, kept);                                                             \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)
