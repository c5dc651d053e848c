/* The loops that use one type, and what another layout would save in them. */
#pragma once
#include "core/change/proposal.h"

/* One loop's accesses to the type. */
struct usage {
    const struct loop *loop;
    const struct stream *stream;
};

struct study {
    const struct profile *profile;
    const struct type *type;
    struct proposal *present;
    GArray *usages; /* costliest first */
};

struct study *study_new(const struct profile *profile, int32_t type);
void study_free(struct study *study);
DEFINE_SCOPED(study, study_free)

bool usage_has_member(const struct usage *usage, const struct member *member);
/* The part of the run that a proposal saves in one loop; negative for a loss. */
double usage_saving(const struct study *study, const struct usage *usage,
                    const struct proposal *proposal);
/* Likewise if the type had this smaller size, and the lines that an element would then take. */
double usage_saving_at_size(const struct study *study, const struct usage *usage, uint64_t size);
double usage_lines_at_size(const struct study *study, const struct usage *usage, uint64_t size);
/* In all of them. */
double study_saving(const struct study *study, const struct proposal *proposal);
