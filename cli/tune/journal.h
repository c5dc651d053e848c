/* The originals of the files that a trial has changed, kept on disk until the change is judged, so
 * that the next run can undo what a killed one left. It is one file in the project's root. */
#pragma once
#include "core/base/error.h"

#define JOURNAL_NAME ".dodprof-undo"

struct journal {
    char *root;
    GArray *changes;  /* struct file_change */
    bool by_hand;     /* the changes hold something that a person typed */
    GPtrArray *units; /* the paths of other files that must be compiled again */
};

/* Whether the folder holds one, from someone who may change its files. */
bool journal_exists(const char *root);
bool journal_write(const struct journal *journal, GError **error);
/* Fills in a journal that has its root, and no changes or units yet. */
bool journal_read(struct journal *journal, GError **error);
bool journal_decode(struct journal *journal, GBytes *bytes);
bool journal_remove(const struct journal *journal, GError **error);
