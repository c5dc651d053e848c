/* The options that say what to record and how, for every command that records. */
#pragma once
#include "probe/probe.h"

struct record_flags {
    char *source, *transport, *output;
    char *frequency, *duration, *frame;
    char *every, *keep; /* only record has these options */
    double every_seconds;
    guint64 keep_count;
    char **pid_lists, **cgroups;
    GArray *pids; /* read from pid_lists */
    gboolean no_watch, keep_arguments;
    struct geometry_flags geometry;
};

/* These options and then `more`, which may be NULL. The caller frees the array. */
GOptionEntry *record_flags_entries(struct record_flags *flags, const GOptionEntry *more);
/* Checks the flags, and gives options that borrow from them and from `argv`, which may be empty. */
bool record_flags_apply(struct record_flags *flags, char **argv, struct probe_options *options,
                        GError **error);
const char *record_flags_output(const struct record_flags *flags);
void record_flags_clear(struct record_flags *flags);
