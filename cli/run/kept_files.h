/* NAME.files, the folder beside a recording with copies of the binaries and debug files that only
 * the target could reach. NAME.old and NAME.old.spare share it. */
#pragma once
#include "core/recording/output.h"

#define KEPT_FILES_ENDING ".files"

/* Where the files of the recording at `path` may be. */
void kept_files_add_folders(const char *path, GStrvBuilder *folders);

/* For a complete recording: copies those of `sets`, which are struct file_set, that an analysis
 * would read, and removes the copies that no recording of that name needs any more. `owner` is NULL
 * for the current user. Sets `*bytes` to the size of the copies that this recording needs. */
bool kept_files_store(const char *path, const GArray *sets, const struct file_owner *owner,
                      uint64_t *bytes, GError **error);
