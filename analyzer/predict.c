#include "analyzer/predict.h"

bool predict_speedup(const struct profile *profile, size_t advice, const struct progress *progress,
                     struct speedup *speedup, GError **error) {
    (void)progress;
    (void)speedup;
    return fail_with(error, ERROR_UNAVAILABLE, "the replay kernel has no pattern for %s advice",
                     advice_kind_name(profile->advice.items[advice].kind));
}
