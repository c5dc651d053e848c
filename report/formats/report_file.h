/* Writes a report's file whole or not at all, and never over something else. */
#pragma once
#include "core/base/error.h"

struct report_file {
    const char *kind, *flag; /* "a pprof profile", "--pprof" */
    bool (*is_own)(const char *path);
};

/* "-" is stdout. Fails for an existing file that is neither empty nor such a report. */
bool report_file_check(const struct report_file *file, const char *path, GError **error);
/* A new file gets `mode`, less the umask. */
bool report_file_write(const struct report_file *file, const char *path, GBytes *bytes, int mode,
                       GError **error);
