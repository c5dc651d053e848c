/* Predicts what a change would gain, by timing its loops' access patterns on this machine
 * in the old and the proposed layout. It keeps processors busy and maps up to about 1 GB, so it
 * runs only on request, and never beside a live target. */
#pragma once
#include "core/base/progress.h"
#include "core/profile/profile.h"

enum { PREDICT_MAX_SECONDS = 3 };

/* A part of the run, and the time of one of its iterations before and after a change. */
struct timed_part {
    double run_share, before, after;
};

/* The speed-up of the whole run, whose other parts stay as they are. */
double predict_whole_run(const struct timed_part *parts, size_t count);

/* Sets *speedup, with the basis SPEEDUP_REPLAY.
 * On failure *speedup is untouched, so that the model's figure stays. The error is then
 * ERROR_UNAVAILABLE, with the reason why this advice cannot be replayed here, or ERROR_CANCELLED.
 * `progress` may be NULL; it is called on the calling thread, which may be any thread. */
bool predict_speedup(const struct profile *profile, const struct change *change,
                     const struct progress *progress, struct speedup *speedup, GError **error);
