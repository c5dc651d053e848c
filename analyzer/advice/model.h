/* A rough model of a loop's time, in cycles. Only ratios of its figures are used, and a saving is
 * never more than the time that was found at the accesses concerned. */
#pragma once
#include "core/change/proposal.h"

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

/* The part of the whole run that a share of the memory cost stands for. */
double runtime_fraction(const struct profile *profile, double share);
/* The part of the run saved if accesses with this share went from `before` cycles an element to
 * `after`. It is negative for a loss. */
double model_saving(const struct profile *profile, const struct loop *loop,
                    const struct stream *stream, double share, double before, double after);

/* Whether there are addresses enough to trust its footprint, and its cost is not contention. */
bool stream_is_judged(const struct profile *profile, const struct stream *stream);

/* The bytes from one element that a strided stream visits to the next; else 0. */
uint64_t stream_step(const struct stream *stream);
/* Its costliest field, or NULL. */
const struct field *stream_field(const struct profile *profile, const struct stream *stream);
/* Whether it reaches its elements through loaded pointers, and not by an index. */
bool stream_follows_pointers(const struct profile *profile, const struct stream *stream);
/* False where counted misses, or huge pages, overrule the number of pages that it touches. */
bool stream_may_miss_tlb(const struct profile *profile, const struct stream *stream);
/* Whether a chase chooses among several links, or may do so for all that is known. */
bool stream_is_tree(const struct profile *profile, const struct stream *stream);
