/* Who ran in a recording, how much, and when. It needs the records alone, and no binary. */
#pragma once
#include "core/profile/profile.h"
#include "core/recording/filter.h"
#include "core/recording/locations.h"

/* `work` is samples in user code, or from sim accesses, outside the dynamic loader. */
struct census_thread {
    uint32_t pid, tid;
    uint64_t work;     /* that the filter keeps */
    uint64_t all_work; /* with or without the filter */
    uint64_t born;     /* when it was first heard of */
    uint64_t last;     /* its last sample */
};

/* One process, from a fork or an exec to the next exec. */
struct program {
    uint32_t pid;
    const char *name; /* "" if unknown */
    uint64_t started;
    const struct program *image; /* the one that was exec'd: itself, or what it is a fork of */
    GPtrArray *threads;          /* struct census_thread */
    GPtrArray *samples;          /* those of `work`, in time order */
    uint64_t work, all_work;
    uint64_t opaque;              /* samples that do not tell whether they are at an access */
    uint64_t accesses, addressed; /* samples that are at one; and those with its address */
    uint64_t atomics;
    GArray *backings; /* the location spaces of the shared memory that any of its samples fell in */
    bool is_group;    /* it stands for several, and has no image or backings */
};

void program_add_counts(struct program *sum, const struct program *program);
void program_sort_samples(struct program *program);

struct census {
    const struct recording *recording;
    const struct sample_filter *filter; /* or NULL */
    GPtrArray *programs;
    const struct program *last_started; /* by an exec; or NULL */
    struct address_spaces *data;        /* for location_of */
};

struct census *census_new(const struct recording *recording, const struct sample_filter *filter);
void census_free(struct census *census);
DEFINE_SCOPED(census, census_free)
