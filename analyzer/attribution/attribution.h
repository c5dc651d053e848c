/* What naming hands to the later stages: for each sample and touch, its site and its fields. */
#pragma once
#include "core/profile/profile.h"
#include "core/recording/filter.h"
#include "core/recording/recording.h"

/* The sample or touch is filtered out, or is not a memory access. */
#define UNATTRIBUTED UINT32_MAX

/* Shared by all accesses that come from one site and have one name. */
struct attribution {
    int32_t site;
    LIST(int32_t) fields; /* the ones that the access covers, by offset; empty if it is unnamed */
    /* From the start of the struct or variable that the fields are named in to the access, so that
     * address - offset tells objects apart. Of an array's element: from the element. */
    uint64_t offset;
    bool offset_known;
    bool in_global; /* the address lies in a module's data, not in the heap or a stack */
};

struct attributions {
    const struct recording *recording;
    LIST(struct attribution) all;
    const uint32_t *of_sample; /* an index into `all` for each of recording->samples */
    const uint32_t *of_touch;
    const uint32_t *of_counter_set; /* the likeliest, where an instruction reaches several names */
    const struct sample_filter *filter; /* or NULL */
    GHashTable *findings; /* NULL, or gets each finding's index plus 1 by attribution_key */
};

/* For one thread's accesses with one attribution. */
static inline void *attribution_key(uint32_t index, uint32_t tid) {
    return GSIZE_TO_POINTER((gsize)index << 32 | tid);
}
