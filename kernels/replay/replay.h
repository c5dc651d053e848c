/* The replay kernel: builds a pattern's arrays in fresh memory, and times its loops. */
#pragma once
#include "core/base/error.h"
#include "core/base/scoped.h"
#include "kernels/replay/pattern.h"

enum { REPLAY_MAX_BYTES = 1 << 30, REPLAY_MAX_TABLE_ENTRIES = 1 << 22 };

struct replay;

/* Refuses a pattern that is too large, with ERROR_UNAVAILABLE. The arrays are not yet touched. */
struct replay *replay_new(const struct pattern *pattern, uint64_t seed, GError **error);
void replay_free(struct replay *replay);
DEFINE_SCOPED(replay, replay_free)

/* Fills a few more megabytes of the arrays, so that the caller can give up in between. False once
 * they are full, and only then is a timing worth anything. */
bool replay_fill_some(struct replay *replay);

/* Runs all the loops at once, and gives each one's nanoseconds an iteration. It takes up to three
 * times `seconds`, as caches must first be brought to the state that the loop keeps them in. */
void replay_time(struct replay *replay, double seconds, double nanoseconds[PATTERN_MAX_THREADS]);

/* For tests: the exact number of iterations of one loop, and the bytes of one array. */
void replay_iteration(struct replay *replay, size_t loop, uint64_t iterations);
uint8_t *replay_array(const struct replay *replay, size_t array, size_t *bytes);
