/* Leads from one place in a profile to another. Each answer is NONE if there is no such place. */
#pragma once
#include "core/profile/profile.h"
#include "report/page/place.h"

int32_t related_type(const struct profile *profile, struct place place);
int32_t related_advice(const struct profile *profile, struct place place);
/* Its costliest site that has a source line. */
int32_t related_site(const struct profile *profile, struct place place);

/* The same thing in a later profile of the same target, or PLACE_NONE. */
struct place related_in_later(const struct profile *earlier, const struct profile *later,
                              struct place place);
