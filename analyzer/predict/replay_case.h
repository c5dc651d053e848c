/* A part of the run that a piece of advice changes, as two patterns for the replay kernel. */
#pragma once
#include "core/base/error.h"
#include "core/profile/profile.h"
#include "kernels/replay/pattern.h"

struct replay_case {
    struct pattern before, after;
    double run_share; /* split evenly among the patterns' threads */
};

/* Each fails with ERROR_UNAVAILABLE if the profile does not tell enough. */
bool replay_case_of_loop(const struct profile *profile, const struct change *change,
                         const struct loop *loop, struct replay_case *replay_case, GError **error);
bool replay_case_of_sharing(const struct profile *profile, const struct change *change,
                            struct replay_case *replay_case, GError **error);

/* Whether the advice is about this stream's data. */
bool replay_case_concerns(const struct change *change, const struct stream *stream);
bool replay_case_concerns_field(const struct change *change, int32_t field);

/* For building patterns. */

/* The widest of 8, 4, 2 and 1 bytes that fits. */
uint8_t replay_case_word_within(uint64_t size);
/* Adds what it takes to touch `size` bytes from `first.offset`, as far as there is room. */
void replay_case_add_accesses(struct pattern_loop *loop, struct pattern_access first,
                              uint64_t size);
/* Pads a loop that has its accesses, to the work that `loop` does for one of an iteration's
 * `elements`.
 */
void replay_case_add_work(struct pattern_loop *replayed, const struct loop *loop,
                          uint32_t elements);
/* Cuts the arrays down to about `max_bytes` in all, which leaves the time of an iteration as it was
 * provided that they still overflow every cache. */
void replay_case_shrink(struct pattern *pattern, uint64_t max_bytes);
