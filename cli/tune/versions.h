/* Holds a changed program against the old one: first what it does, then how long it takes. */
#pragma once
#include "cli/tune/baseline.h"
#include "cli/tune/countdown.h"
#include "cli/tune/snapshot.h"
#include "cli/tune/verdict.h"

/* After any of these functions, any version may be left installed. */
struct versions {
    const struct subject *subject;
    const struct baseline *baseline;
    const struct snapshot *binaries; /* NULL if the versions differ only in their tunables */
    struct countdown *countdown;
};

struct version {
    unsigned binaries;    /* its number in the snapshot */
    const char *tunables; /* or NULL */
};

/* These fail if it behaves differently from the old one. Compare its files before timing it. */
bool version_compare_files(const struct versions *versions, struct version version, GError **error);
bool version_time(const struct versions *versions, struct version version, double *seconds,
                  GError **error);

/* Does both, with fresh runs of old and new in interleaved pairs. */
bool versions_compare(const struct versions *versions, struct version new,
                      struct speed_verdict *verdict, GError **error);
/* The most pairs that this takes. */
size_t versions_pairs(const struct versions *versions);
