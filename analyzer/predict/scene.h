/* A part of the run that a piece of advice changes, as two patterns for the replay kernel. */
#pragma once
#include "core/base/error.h"
#include "core/profile/profile.h"
#include "kernels/replay/pattern.h"

struct scene {
    struct pattern before, after;
    double run_share; /* split evenly among the patterns' threads */
};

/* Each fails with ERROR_UNAVAILABLE if the profile does not tell enough. */
bool scene_of_loop(const struct profile *profile, const struct advice *advice,
                   const struct loop *loop, struct scene *scene, GError **error);
bool scene_of_sharing(const struct profile *profile, const struct advice *advice,
                      struct scene *scene, GError **error);

/* Whether the advice is about this stream's data. */
bool scene_concerns(const struct advice *advice, const struct stream *stream);
bool scene_concerns_field(const struct advice *advice, int32_t field);

/* For building patterns. */

/* The widest of 8, 4, 2 and 1 bytes that fits. */
uint8_t scene_word_within(uint64_t size);
/* Adds what it takes to touch `size` bytes from `first.offset`, as far as there is room. */
void scene_add_accesses(struct pattern_loop *loop, struct pattern_access first, uint64_t size);
/* Pads a loop that has its accesses, to the work that `loop` does for one of a turn's `elements`.
 */
void scene_add_work(struct pattern_loop *replayed, const struct loop *loop, uint32_t elements);
/* Cuts the arrays down to about `most_bytes` in all, which leaves the time of a turn as it was
 * provided that they still overflow every cache. */
void scene_shrink(struct pattern *pattern, uint64_t most_bytes);
