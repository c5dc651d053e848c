/* The order that is written: the one that was asked for, as far as the pins allow. */
#pragma once
#include "core/profile/change.h"
#include "rewrite/clang/uses/pins.h"

struct arrangement {
    size_t count;
    int32_t *order;   /* the members, struct by struct */
    uint32_t *ranks;  /* by member: its place in that */
    uint32_t *parts;  /* by member: its struct; the first is the type itself */
    uint32_t *aligns; /* by member: the alignment to ask for, or 0 */
    uint32_t align;   /* the same for the type */
    uint32_t part_count;
    const char **names; /* by part */
    GPtrArray *reasons; /* why it is not as it was asked for */
};

/* `fields` maps the members of the profile's type to the target's. */
struct arrangement *arrangement_new(const struct pins *pins, const struct proposal *proposal,
                                    const int32_t *fields, uint32_t align);
/* With all structs but the first made into one. */
void arrangement_merge_parts(struct arrangement *arrangement);
void arrangement_free(struct arrangement *arrangement);
DEFINE_SCOPED(arrangement, arrangement_free)

bool arrangement_moves(const struct arrangement *arrangement);
/* The largest alignment that it adds to the type, or 0. */
uint32_t arrangement_align(const struct arrangement *arrangement);
