/* Turns a recording into a profile. It prints nothing: warnings go into the profile. */
#pragma once
#include "core/base/progress.h"
#include "core/code/file_set.h"
#include "core/profile/profile.h"
#include "core/recording/filter.h"
#include "core/recording/recording.h"

/* Keeps debug information and each instruction's name from one run to the next, for `top`.
 * One thread at a time may use it. */
struct analyzer;

/* `debug_dirs` is a NULL-terminated list of folders to find binaries and debug files in, or NULL.
 */
struct analyzer *analyzer_new(const char *const *debug_dirs);
void analyzer_free(struct analyzer *analyzer);
DEFINE_SCOPED(analyzer, analyzer_free)

/* Gives it files that no path leads to. The descriptors stay the caller's. */
void analyzer_lend_files(struct analyzer *analyzer, const struct file_set *set);

/* Reads the function at an address in the target now, so that its samples take less time later. */
void analyzer_prepare(struct analyzer *analyzer, const struct module *module,
                      const struct mapping *mapping, uint64_t address);

/* `filter` and `progress` may be NULL. */
struct profile *analyzer_run(struct analyzer *analyzer, const struct recording *recording,
                             const struct sample_filter *filter, const struct progress *progress,
                             GError **error);
