/* A rough model of a loop's time, in cycles. Only ratios of its figures are used, and a saving is
 * never more than the time that was found at the accesses concerned. */
#pragma once
#include "core/profile/streams.h"

enum walk {
    WALK_DENSE,     /* line after line, which the prefetcher follows */
    WALK_SKIPPING,  /* in order, but past whole lines */
    WALK_SCATTERED, /* anywhere, with several misses under way at once */
    WALK_SERIAL,    /* anywhere, and each access waits for the last */
};

/* What a loop asks of memory for one element. */
struct demand {
    enum walk walk;
    double lines;
    double footprint; /* bytes that compete for the caches */
    double pages;     /* that compete for the TLB */
    double new_pages; /* entered for each element */
};

struct demand demand_of(const struct profile *profile, const struct loop *loop,
                        const struct stream *stream);
double demand_cycles(const struct geometry *geometry, const struct loop *loop,
                     struct demand demand);
/* How many misses the loop keeps under way by itself, of the most that the processor can. */
double loop_overlap(const struct loop *loop, struct demand demand);
enum { OVERLAP_MAX = 10 };
/* Whether the data is so near that a change of layout or order would gain little. */
bool demand_fits(const struct geometry *geometry, struct demand demand);

/* The part of the run spent on memory, for a source that does not measure it. Code with no costly
 * access is unseen, so the true part may be far smaller. */
double model_memory_share(const struct profile *profile);
/* The part of the whole run spent in a loop: measured, or else modelled. */
double loop_runtime_fraction(const struct profile *profile, const struct loop *loop);
/* The part of the whole run that a share of the memory cost stands for. */
double runtime_fraction(const struct profile *profile, double share);
/* The part of the run saved if accesses with this share went from `before` cycles an element to
 * `after`. It is negative for a loss. */
double model_saving(const struct profile *profile, const struct loop *loop,
                    const struct stream *stream, double share, double before, double after);
