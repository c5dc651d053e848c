/* The part of a run to analyse. A NULL filter passes everything. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct sample_filter {
    uint64_t from, to; /* nanoseconds; `to` is 0 for no end */
    GArray *tids;      /* uint32_t; NULL for all */
    GArray *pids;
};

bool filter_passes_thread(const struct sample_filter *filter, uint32_t pid, uint32_t tid);
bool filter_passes(const struct sample_filter *filter, uint64_t time, uint32_t pid, uint32_t tid);
