/* The analyzer's whole answer, which every view only renders. It owns all that it points to, never
 * changes once the analyzer returns it, and holds no NULL string and no unprintable character.
 * Its lists are sorted by cost, highest first, and refer to each other by index. */
#pragma once
#include "core/base/scoped.h"
#include "core/profile/calls.h"
#include "core/profile/costs.h"
#include "core/profile/coverage.h"
#include "core/profile/findings.h"
#include "core/profile/timeline.h"
#include "core/recording/records.h"

struct totals {
    int64_t samples;
    int64_t lost;
    double seconds;
    uint32_t threads;
    double weight;       /* all memory cost: nanoseconds, latency cycles or modelled cycles */
    double memory_share; /* of the run, spent at memory accesses; NAN from hardware */
    double modelled_memory_share;        /* what stands in for that; else NAN */
    double named_share;                  /* of the memory cost, named down to a field or variable */
    double kernel_share;                 /* of the run; NAN if unseen */
    double fault_share, allocator_share; /* likewise */
    struct misses misses;
    struct estimates estimated;
};

/* Raise it with each change to what the analyzer concludes, so that older stored answers say so. */
enum { ANALYZER_VERSION = 5 };

struct profile {
    uint32_t analyzer_version;
    struct run run;
    struct cache_shape usable_llc; /* that the timer's estimates go by */
    struct speeds speeds;          /* that changes are priced by */
    struct totals totals;
    struct run_coverage coverage;
    LIST(struct type) types;
    LIST(struct field) fields; /* with the ones that hot loops use but no sample hit, at share 0 */
    LIST(struct site) sites;
    LIST(struct unnamed) unnamed;
    LIST(struct allocation) allocations;
    LIST(struct loop) loops;
    LIST(struct sharing) sharing;
    LIST(struct suspect_lines) suspects;
    LIST(struct advice) advice;             /* by expected gain */
    LIST(struct small_advice) small_advice; /* the best that is not worth showing, likewise */
    LIST(struct verdict) verdicts;          /* the unsolved first */
    LIST(const char *) warnings;            /* each with its cause and remedy */
    LIST(struct stack_frame) stack_frames;  /* these two in no order */
    LIST(struct call) calls;
    LIST(struct stack) stacks;
    LIST(struct slice) timeline; /* by time; sim has none */
    struct program_frames frames;

    GPtrArray *blocks;
    GStringChunk *strings;
    struct profile *base; /* of a revision; else NULL */
};

bool field_is_librarys(const struct profile *profile, const struct field *field);
/* Whether all its fields are a library's own, which the user cannot move. */
bool sharing_is_librarys(const struct profile *profile, const struct sharing *sharing);

struct profile *profile_new(void);
/* A new profile, for a later stage to finish. Its single values, advice and warnings are its own;
 * it shares the other lists with `base`, and keeps them alive. */
struct profile *profile_revise(const struct profile *base);
void profile_free(struct profile *profile);
DEFINE_SCOPED(profile, profile_free)

static inline bool profile_is_outdated(const struct profile *profile) {
    return profile->analyzer_version < ANALYZER_VERSION;
}

/* For those who build a profile. All memory lives as long as the profile does. */
void *profile_alloc(struct profile *profile, size_t count, size_t size);
const char *profile_text(struct profile *profile, const char *raw); /* NULL becomes "" */
const char *profile_lines(struct profile *profile, const char *raw);
const char *profile_format(struct profile *profile, const char *format, ...) G_GNUC_PRINTF(2, 3);
void profile_warn(struct profile *profile, const char *format, ...) G_GNUC_PRINTF(2, 3);
void *profile_copy(struct profile *profile, const void *items, size_t count, size_t size);

/* Gives a LIST that many zeroed items, or a copy of a GArray's. */
#define PROFILE_RESERVE(profile, list, n)                                                          \
    ((list).count = (n), (list).items = profile_alloc(profile, (list).count, sizeof *(list).items))
#define PROFILE_FILL(profile, list, array)                                                         \
    ((list).count = (array)->len,                                                                  \
     (list).items = profile_copy(profile, (array)->data, (array)->len, sizeof *(list).items))
