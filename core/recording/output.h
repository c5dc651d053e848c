/* A new private recording file that takes its name without endangering what was there. Nothing is
 * ever written through that name, and only recordings and empty files are moved or replaced.
 *
 * The previous recording becomes PATH.old, unless that one is worth more. The runner-up waits as
 * PATH.old.spare until a new recording has proved to be worth as much. */
#pragma once
#include "core/base/error.h"
#include "core/recording/worth.h"

#include <sys/types.h>

struct file_owner {
    uid_t uid;
    gid_t gid;
};

enum generation { GENERATION_NEW, GENERATION_OLD, GENERATION_SPARE, GENERATION_COUNT };

struct output {
    char *path;
    int folder, fd;
    char *names[GENERATION_COUNT], *temporary_name; /* within `folder` */
    uint64_t size;
    bool published;
};

/* Call output_close whether or not it succeeds. `owner` is NULL for the current user. */
bool output_open(struct output *output, const char *path, const struct file_owner *owner,
                 GError **error);
/* Appends all of the bytes, or none. */
bool output_append(struct output *output, const void *bytes, size_t size, GError **error);
/* Moves earlier recordings aside, and gives the file its name. */
bool output_publish(struct output *output, GError **error);
/* For a complete file: removes the spare recording, unless that is worth more. */
void output_settle(struct output *output, enum worth worth);
/* Removes the file. The name stays free, so that nothing takes an earlier run for this one. */
void output_withdraw(struct output *output);
/* A file that was never published is removed. */
void output_close(struct output *output);
