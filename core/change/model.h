/* A model of a loop's time, from this machine's speeds. It is held against the time that the loop
 * was seen to take, and a saving is never more than was found at the accesses concerned. */
#pragma once
#include "core/profile/streams.h"

/* What a stream asks of memory. */
struct demand {
    enum walk_kind walk;
    double elements;  /* that an iteration visits, but for those that are at hand in any case */
    double lines;     /* for each of them, as are new_pages and jumps */
    double footprint; /* bytes that compete for the caches */
    double pages;     /* that compete for the TLB */
    double new_pages;
    double jumps; /* in a walk in order: runs that begin somewhere else */
    bool is_prefetched;
};

struct demand demand_of(const struct profile *profile, const struct loop *loop,
                        const struct stream *stream);
/* The same elements, side by side in the order of their use. */
struct demand demand_in_order(struct demand demand, double lines);
/* The mean number of lines that an array's element lies on. */
double straddled_lines(uint64_t size, uint32_t line_size);
/* Nanoseconds in each iteration. */
double demand_time(const struct profile *profile, const struct loop *loop, struct demand demand);
/* Whether the data is so near that a change of layout or order would gain little. */
bool demand_fits(const struct geometry *geometry, struct demand demand);

/* Nanoseconds for an iteration, by the model alone. */
double loop_modelled_time(const struct profile *profile, const struct loop *loop);
/* The time that an iteration was seen to take, over that; NAN if none was seen. */
double loop_misfit(const struct profile *profile, const struct loop *loop);

/* The part of the run spent on memory, for a source that does not measure it. Code with no costly
 * access is unseen, so the true part may be far smaller. */
double model_memory_share(const struct profile *profile);
/* The part of the whole run spent in a loop: measured, or else modelled. */
double loop_runtime_fraction(const struct profile *profile, const struct loop *loop);
/* The part of the whole run that a share of the memory cost stands for. */
double runtime_fraction(const struct profile *profile, double share);
/* The part of the run saved if a loop's accesses with this share went from one modelled time to
 * another. It is negative for a loss. */
double model_saving(const struct profile *profile, const struct loop *loop, double share,
                    double before, double after);
