/* A new private file that replaces a previous one without endangering it. It is written under a
 * temporary name, and nothing is ever opened through the requested one. */
#pragma once
#include "core/error.h"

#include <stdint.h>
#include <sys/types.h>

struct file_owner {
    uid_t uid;
    gid_t gid;
};

struct output {
    char *path;
    int folder, fd;
    char *name, *old_name, *temporary_name; /* within `folder` */
    uint64_t size;
    bool published;
    bool displaced; /* a previous file was moved to `old_name` */
};

/* Call output_close whether or not it succeeds. `owner` is NULL for the current user. */
bool output_open(struct output *output, const char *path, const struct file_owner *owner,
                 GError **error);
/* Appends all of the bytes, or none. */
bool output_append(struct output *output, const void *bytes, size_t size, GError **error);
/* Gives the file its name, if it has not got it yet, and the previous one PATH.old. */
bool output_publish(struct output *output, GError **error);
/* Removes the file, and gives the previous one its name back. */
void output_withdraw(struct output *output);
/* A file that was never published is removed. */
void output_close(struct output *output);
