/* One file's content before and after an edit. */
#pragma once
#include "core/base/error.h"

#include <gio/gio.h>

struct file_change {
    char *path;
    GBytes *before, *after;
};

/* A list of struct file_change that owns its items. */
GArray *file_changes_new(void);
/* Copies the path, and takes references to the contents. */
void file_changes_add(GArray *changes, const char *path, GBytes *before, GBytes *after);
struct file_change *file_changes_find(const GArray *changes, const char *path);

/* Gives the file's present content with the change taken out and later edits kept, or NULL if those
 * touch the changed lines. */
bool file_change_revert(const struct file_change *change, GBytes *now, GBytes **reverted,
                        GError **error);

/* Lets a child read the content as a file with that descriptor. */
bool bytes_hand_over(GSubprocessLauncher *launcher, GBytes *content, int as_fd, GError **error);

/* A unified diff that `patch -p1` applies from `root`. It holds the source's own bytes. */
GString *file_changes_diff(const GArray *changes, const char *root, GError **error);
/* To stdout: exactly, unless that is a terminal, which gets no control character. */
void diff_print(const GString *diff);
