/* The subject as it is before a change: its profile, its files, and what it does. */
#pragma once
#include "cli/tune/behaviour.h"
#include "core/profile/profile.h"

struct baseline {
    struct profile *profile;
    GPtrArray *binaries; /* the paths of those that a build may replace */
    struct behaviour *behaviour;
    struct child_outcome outcome; /* of a run that was not traced */
    double traced_seconds;
};

struct baseline *baseline_take(const struct subject *subject, GError **error);
void baseline_free(struct baseline *baseline);
DEFINE_SCOPED(baseline, baseline_free)

void baseline_tell_what_is_compared(const struct subject *subject, const struct baseline *baseline);
/* Why a change that passes every check could still alter the results, or NULL. */
const char *baseline_lack_of_evidence(const struct subject *subject,
                                      const struct baseline *baseline);
