#include "analyzer/analyzer.h"

#include <math.h>

struct analyzer {
    char **debug_dirs;
};

struct analyzer *analyzer_new(const char *const *debug_dirs) {
    struct analyzer *analyzer = g_new0(struct analyzer, 1);
    analyzer->debug_dirs = g_strdupv((char **)debug_dirs);
    return analyzer;
}

void analyzer_free(struct analyzer *analyzer) {
    if (!analyzer)
        return;
    g_strfreev(analyzer->debug_dirs);
    g_free(analyzer);
}

struct profile *analyzer_run(G_GNUC_UNUSED struct analyzer *analyzer,
                             const struct recording *recording,
                             G_GNUC_UNUSED const struct sample_filter *filter,
                             G_GNUC_UNUSED const struct progress *progress,
                             G_GNUC_UNUSED GError **error) {
    struct profile *profile = profile_new();
    profile->run = recording->run;
    profile->run.command = profile_text(profile, recording->run.command);
    size_t memory = 0;
    ARRAY_EACH(struct sample, sample, recording->samples)
    memory += sample->access != 0;
    profile->totals = (struct totals){
        .samples = recording->samples->len,
        .lost = (int64_t)recording->lost,
        .memory_share = (double)memory / MAX(recording->samples->len, 1),
        .kernel_share = NAN,
        .misses = {-1, -1, -1, -1, -1, -1},
    };
    return profile;
}

void analyzer_lend_file(G_GNUC_UNUSED struct analyzer *analyzer,
                        G_GNUC_UNUSED const struct module *module, G_GNUC_UNUSED int fd) {}
