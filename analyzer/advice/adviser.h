/* What the rules share. Each rule looks at the profile and offers advice; advice.c ranks it. */
#pragma once
#include "core/base/text.h"
#include "core/change/model.h"
#include "core/change/proposal.h"

/* A saving within this factor of ADVICE_MIN_SAVING may fall on its other side in the next run. */
#define NEAR_THRESHOLD 2

struct adviser {
    struct profile *profile;
    const struct geometry *geometry;
    GArray *offers;    /* struct advice */
    double min_saving; /* of the run, for an offer to be kept */
};

/* With every index NONE and every figure unknown. */
struct advice advice_new(enum advice_kind kind, const char *target);
/* Whether saving this part of the run is worth a programmer's time. */
bool is_worthwhile(double saving);
/* Prices its change, and keeps the advice if that saves enough. */
void adviser_offer(struct adviser *adviser, struct advice *advice);

/* Each adds an index to the advice, unless it is there or is NONE. */
void advice_add_field(struct adviser *adviser, struct advice *advice, int32_t field);
void advice_add_loop(struct adviser *adviser, struct advice *advice, int32_t loop);
void advice_add_allocation(struct adviser *adviser, struct advice *advice, int32_t allocation);
/* The stream's fields, and its loop. */
void advice_add_stream(struct adviser *adviser, struct advice *advice, const struct loop *loop,
                       const struct stream *stream);
/* Copies the proposal into the advice, and writes it as the advice's code before `more`. */
void advice_set_layout(struct adviser *adviser, struct advice *advice,
                       const struct proposal *proposal, const char *more);

/* Whether a new layout for the type is on offer already. */
bool adviser_has_layout(const struct adviser *adviser, int32_t type);

/* Why the type's members cannot be rearranged, as the end of a sentence; NULL if they can. */
const char *type_obstacle(const struct type *type);

#define KIND(constant, name, effect, rule) void rule(struct adviser *adviser);
ADVICE_KINDS(KIND)
#undef KIND

/* After the advice is in the profile: why the rest is best left alone. */
void verdicts_give(struct profile *profile);
