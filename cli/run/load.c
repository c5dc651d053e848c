#include "cli/run/load.h"

#include "analyzer/coverage/coverage.h"
#include "cli/options/command.h"
#include "cli/options/meter.h"
#include "core/profile/command_line.h"
#include "core/profile/encoding.h"
#include "core/recording/reader.h"
#include "core/recording/writer.h"
#include "probe/import/import.h"

static const struct load_options as_recorded;

struct profile *load_analysis(const struct recording *recording, const struct load_options *options,
                              GError **error) {
    options = options ? options : &as_recorded;
    SCOPED(analyzer) analyzer = analyzer_new(options->debug_dirs);
    struct meter meter;
    struct progress progress = meter_start(&meter, "analysing");
    struct profile *profile = analyzer_run(analyzer, recording, options->filter, &progress, error);
    meter_finish(&meter);
    return profile;
}

/* The first release stored neither coverage nor small advice. */
static void add_coverage(struct profile *profile, const char *path) {
    g_autoptr(GError) cause = NULL;
    SCOPED(recording) recording = recording_read(path, &cause);
    if (recording)
        coverage_judge(profile, recording, NULL, gain_of_saving(ADVICE_MIN_SAVING));
    else
        profile->coverage.sharing = profile->coverage.gain =
            (struct sight){SEEN_NONE, profile_text(profile, cause->message)};
}

/* Any fault in the file itself is left for the full read to report. */
static struct profile *load_cached(const char *path) {
    g_autoptr(GBytes) bytes = NULL;
    if (!recording_read_profile(path, &bytes, NULL) || !bytes)
        return NULL;
    g_autoptr(GError) cause = NULL;
    struct profile *profile = profile_decode(bytes, &cause);
    if (!profile)
        command_say("%s: %s; analysing its samples again", path, cause->message);
    else if (!profile->coverage.sharing.seen || !profile->coverage.gain.seen)
        add_coverage(profile, path);
    return profile;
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
    bool afresh = options->debug_dirs || options->filter;
    struct profile *cached = afresh ? NULL : load_cached(path);
    if (cached)
        return cached;
    SCOPED(recording)
    recording = perf_is_file(path)
                    ? perf_import(path, options->debug_dirs, options->keep_arguments, error)
                    : recording_read(path, error);
    return recording ? load_analysis(recording, options, error) : NULL;
}

struct profile *load_profile(const char *path, const struct load_options *options, GError **error) {
    struct profile *profile = load_whole(path, options, error);
    if (profile && !(options && options->keep_arguments))
        command_line_conceal(profile);
    return profile;
}
