/* Parallel arrays that a loop reads at one scattered index, and what merging them would save. */
#pragma once
#include "core/change/model.h"

struct bundle {
    const struct loop *loop;
    GPtrArray *streams; /* in the merged order */
    uint64_t size;      /* of the merged element */
    double share, footprint, lines;
};

/* The arrays that the loop indexes together with this stream's, or NULL if there are none. */
struct bundle *bundle_new(const struct profile *profile, const struct loop *loop,
                          const struct stream *stream);
void bundle_free(struct bundle *bundle);
DEFINE_SCOPED(bundle, bundle_free)

/* The bytes of one array that go to each merged element. */
uint64_t bundle_part_size(const struct stream *stream);
/* The part of the run saved in a loop that uses some or all of the arrays; negative for a loss. */
double bundle_saving(const struct profile *profile, const struct bundle *bundle,
                     const struct loop *loop);
