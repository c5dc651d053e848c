/* Reads a recording file, which anyone may have written. Of a file that is cut or damaged, the
 * part before the fault is read, and a note in the recording says so. */
#pragma once
#include "core/base/error.h"
#include "core/recording/recording.h"
#include "core/recording/worth.h"

/* Whether the file starts as a recording of any version does; perf.data does not. */
bool recording_is_file(const char *path);

struct recording *recording_read(const char *path, GError **error);
/* From the start of a regular file, which stays open. `name` is for messages. */
struct recording *recording_read_fd(int fd, const char *name, GError **error);

/* False if the file is no recording. Reads the frames' headers, and no records. */
bool recording_read_worth(int fd, enum worth *worth);

/* Only the cached profile, stepping over the records. *profile is NULL if the file has none. */
bool recording_read_profile(const char *path, GBytes **profile, GError **error);
