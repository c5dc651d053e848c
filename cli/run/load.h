/* Gets a profile from a file or a recording, with progress on stderr when that is a terminal. */
#pragma once
#include "analyzer/analyzer.h"

/* NULL, or all zero, asks for the profile as it was recorded. */
struct load_options {
    const char *const *debug_dirs; /* NULL-terminated */
    const struct sample_filter *filter;
    bool keep_arguments; /* show those that the file holds unasked */
    bool reanalyze;
    const struct progress *progress; /* in place of that on stderr */
};

/* Reads a recording or a perf.data; a NULL path is the default file. It takes a recording's cached
 * profile, and analyses afresh when there is none or when an option needs that. */
struct profile *load_profile(const char *path, const struct load_options *options, GError **error);

/* Always analyses afresh. */
struct profile *load_analysis(const struct recording *recording, const struct load_options *options,
                              GError **error);
