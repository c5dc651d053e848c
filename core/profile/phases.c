#include "core/profile/phases.h"

bool slice_has_sharing(const struct slice *slice, const struct sharing *sharing) {
    LIST_EACH(period, sharing->periods)
        if (period->from < slice->to && slice->from < period->to)
            return true;
    return false;
}

struct period phase_around(const struct profile *profile, const struct slice *slice) {
    const struct slice *first = slice, *last = slice;
    while (!slice_starts_phase(profile, first))
        first--;
    while (last + 1 < profile->timeline.items + profile->timeline.count &&
           !slice_starts_phase(profile, last + 1))
        last++;
    return (struct period){first->from, last->to};
}
