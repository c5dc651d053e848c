/* Reads the profile's timeline. */
#pragma once
#include "core/profile/profile.h"

/* Whether the finding went on during the slice. */
bool slice_has_sharing(const struct slice *slice, const struct sharing *sharing);
/* The phase that a slice is in. */
struct period phase_around(const struct profile *profile, const struct slice *slice);

static inline bool slice_starts_phase(const struct profile *profile, const struct slice *slice) {
    return slice == profile->timeline.items || slice[-1].phase != slice->phase;
}

static inline bool profile_has_phases(const struct profile *profile) {
    return profile->timeline.count && profile->timeline.items[profile->timeline.count - 1].phase;
}
