/* Decides whether the absence of a finding means anything. docs/ci.md has the rules. */
#pragma once
#include "core/profile/profile.h"
#include "core/recording/filter.h"
#include "core/recording/recording.h"

/* Fills profile->coverage from the records and the profile's totals. It opens no binary.
 * `min_gain` is the smallest that the profile's advice goes down to. */
void coverage_judge(struct profile *profile, const struct recording *recording,
                    const struct sample_filter *filter, double min_gain);
