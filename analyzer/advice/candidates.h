/* The layouts worth trying for one type, and what each would save over all the loops that use it.
 */
#pragma once
#include "analyzer/advice/adviser.h"

/* One loop's accesses to the type. */
struct usage {
    const struct loop *loop;
    const struct stream *stream;
};

struct candidate {
    enum advice_kind kind; /* reorder, align, split or soa */
    struct proposal *proposal;
    double saving;
};

struct study {
    const struct profile *profile;
    const struct type *type;
    struct proposal *present;
    GArray *usages; /* costliest first */
};

struct study *study_new(const struct profile *profile, int32_t type, GArray *usages);
void study_free(struct study *study);
DEFINE_SCOPED(study, study_free)

bool usage_has_member(const struct usage *usage, const struct member *member);
/* The part of the run that a proposal saves in one loop; negative for a loss. */
double usage_saving(const struct study *study, const struct usage *usage,
                    const struct proposal *proposal);
/* The best trade of gain against effort. The caller frees its proposal, which may be NULL. */
struct candidate study_choose(const struct study *study, double min_saving);
