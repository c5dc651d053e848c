/* Takes a fuzzed recording through what `report` does with it. */
#pragma once
#include "analyzer/analyzer.h"
#include "core/profile/encoding.h"

static inline void analyse(const struct recording *recording) {
    SCOPED(analyzer) analyzer = analyzer_new(NULL);
    SCOPED(profile) profile = analyzer_run(analyzer, recording, NULL, NULL, NULL);
    if (!profile)
        return;
    g_autoptr(GBytes) encoded = profile_encode(profile);
    g_autoptr(GError) error = NULL;
    SCOPED(profile) decoded = profile_decode(encoded, &error);
    if (!decoded)
        g_error("the analyzer broke a promise of profile.h: %s", error->message);
}
