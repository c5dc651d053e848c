#include "cli/run/load.h"

#include "analyzer/coverage/coverage.h"
#include "cli/options/command.h"
#include "cli/options/meter.h"
#include "cli/run/kept_files.h"
#include "core/change/model.h"
#include "core/profile/command_line.h"
#include "core/profile/encoding.h"
#include "core/profile/stacks.h"
#include "core/recording/reader.h"
#include "core/recording/writer.h"
#include "probe/import/import.h"

#include <math.h>

static const struct load_options as_recorded;

struct profile *load_analysis(const struct recording *recording, const struct load_options *options,
                              GError **error) {
    options = options ? options : &as_recorded;
    SCOPED(analyzer) analyzer = analyzer_new(options->debug_dirs);
    struct meter meter;
    struct progress progress = meter_start(&meter, "analysing");
    struct profile *profile =
        analyzer_run(analyzer, recording, options->filter, options->progress ?: &progress, error);
    meter_finish(&meter);
    return profile;
}

/* Adds what the first release did not store. */
static struct profile *migrated(const struct profile *stored, const char *path) {
    struct profile *profile = profile_revise(stored);
    if (isnan(profile->totals.memory_share) && isnan(profile->totals.modelled_memory_share))
        profile->totals.modelled_memory_share = model_memory_share(profile);
    if (!profile->stacks.count)
        stacks_from_sites(profile);
    if (profile->coverage.sharing.seen && profile->coverage.gain.seen)
        return profile;
    g_autoptr(GError) cause = NULL;
    SCOPED(recording) recording = recording_read(path, &cause);
    if (recording)
        coverage_judge(profile, recording, NULL, gain_of_saving(ADVICE_MIN_SAVING));
    else
        profile->coverage.sharing = profile->coverage.gain =
            (struct sight){SEEN_NONE, profile_text(profile, cause->message)};
    return profile;
}

/* Any fault in the file itself is left for the full read to report. */
static struct profile *load_cached(const char *path) {
    g_autoptr(GBytes) bytes = NULL;
    if (!recording_read_profile(path, &bytes, NULL) || !bytes)
        return NULL;
    g_autoptr(GError) cause = NULL;
    SCOPED(profile) stored = profile_decode(bytes, &cause);
    if (!stored) {
        command_say("%s: %s; analysing its samples again", path, cause->message);
        return NULL;
    }
    if (profile_is_outdated(stored))
        command_say("warning: %s holds an older dodprof's analysis, which is used as it is; record "
                    "again, or with the same binaries at hand, use dodprof report --reanalyze",
                    path);
    return migrated(stored, path);
}

static struct profile *load_whole(const char *path, const struct load_options *options,
                                  GError **error) {
    if (!path && !g_file_test(RECORDING_DEFAULT_PATH, G_FILE_TEST_EXISTS) &&
        perf_is_file("perf.data")) {
        g_set_error(error, DODPROF_ERROR, ERROR_FAILED,
                    "there is no " RECORDING_DEFAULT_PATH
                    " here; for perf's file, add -i perf.data");
        return NULL;
    }
    path = path ? path : RECORDING_DEFAULT_PATH;
    options = options ? options : &as_recorded;
    bool afresh = options->reanalyze || options->debug_dirs || options->filter;
    struct profile *cached = afresh ? NULL : load_cached(path);
    if (cached)
        return cached;
    SCOPED(recording)
    recording = perf_is_file(path)
                    ? perf_import(path, options->debug_dirs, options->keep_arguments, error)
                    : recording_read(path, error);
    if (!recording)
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (options->debug_dirs)
        g_strv_builder_addv(builder, (const char **)options->debug_dirs);
    kept_files_add_folders(path, builder);
    g_auto(GStrv) folders = g_strv_builder_end(builder);
    struct load_options with_kept_files = *options;
    with_kept_files.debug_dirs = (const char *const *)folders;
    return load_analysis(recording, &with_kept_files, error);
}

struct profile *load_profile(const char *path, const struct load_options *options, GError **error) {
    SCOPED(profile) profile = load_whole(path, options, error);
    if (!profile || (options && options->keep_arguments))
        return g_steal_pointer(&profile);
    return command_line_concealed(profile);
}
