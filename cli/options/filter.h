/* The --time, --tid and --pid options, which narrow a report to some of its samples. */
#pragma once
#include "analyzer/analyzer.h"

/* Each is NULL unless its option was given. */
struct filter_flags {
    char *time, *tids, *pids;
};

/* *filter is NULL if no option was given. */
bool filter_parse(const struct filter_flags *flags, struct sample_filter **filter, GError **error);
void filter_free(struct sample_filter *filter);
DEFINE_SCOPED(sample_filter, filter_free)
