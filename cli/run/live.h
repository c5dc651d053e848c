/* Samples a running process on one thread, and analyses its last few seconds on another. */
#pragma once
#include "core/profile/profile.h"
#include "probe/probe.h"

struct live_options {
    struct probe_options probe;
    const char *const *debug_dirs;
    double window; /* seconds of samples that a profile covers */
    double period; /* least seconds between profiles */
};

struct live;

/* Returns once sampling runs; the probe's notices until then go to stderr. */
struct live *live_start(const struct live_options *options, GError **error);
void live_free(struct live *live);
DEFINE_SCOPED(live, live_free)

/* The newest profile that has not been taken yet, or NULL. The caller owns it. */
struct profile *live_take(struct live *live);
/* As live_take, but it waits for one. NULL once the sampling has ended. */
struct profile *live_wait(struct live *live);
/* Whether the last profile has been made. */
bool live_has_ended(struct live *live);
/* False if it ended in failure. */
bool live_check(struct live *live, GError **error);
