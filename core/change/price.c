#include "core/change/price.h"

#include "core/change/bundle.h"
#include "core/change/column_walk.h"
#include "core/change/reach.h"
#include "core/change/study.h"

#include <math.h>

/* Of the run: something always remains. */
static const double MAX_SAVING = 0.94;
/* The range shown for a modelled saving s, a fraction of run time:
 *     low  = s * SAVING_LOW_FACTOR
 *     high = s + min(s, 1 - s) * SAVING_HIGH_MARGIN
 * Both values are assumed, not measured, so this is not a confidence interval. Where the time on
 * memory is only modelled, low is 0. */
static const double SAVING_LOW_FACTOR = 0.5, SAVING_HIGH_MARGIN = 0.35;
/* Of a contended access's time, what remains once the line stays put. Assumed. */
static const double UNCONTENDED_PART = 0.12;
/* Dividing a lock or batching a signal removes only some of the traffic. Assumed. */
static const double PARTIAL_FIX = 0.6;

static double finding_saving(const struct profile *profile, const struct sharing *sharing) {
    return runtime_fraction(profile, sharing->share) * (1 - UNCONTENDED_PART);
}

/* A new layout ends each finding that it can, from the change's own on. */
static double contention_saving(const struct profile *profile, const struct change *change) {
    if (change->sharing == NONE)
        return 0;
    if (!change->structs.count)
        return finding_saving(profile, &profile->sharing.items[change->sharing]);
    double saving = 0;
    for (size_t i = change->sharing; i < profile->sharing.count; i++) {
        const struct sharing *sharing = &profile->sharing.items[i];
        if (proposal_fixes(&change->structs, profile, change->type, sharing))
            saving += finding_saving(profile, sharing);
    }
    return saving;
}

static double layout_saving(const struct profile *profile, const struct change *change) {
    if (change->type == NONE || !change->structs.count)
        return 0;
    SCOPED(study) study = study_new(profile, change->type);
    return study_saving(study, &change->structs);
}

const struct stream *change_stream(const struct profile *profile, const struct change *change,
                                   const struct loop **loop) {
    if (!change->loops.count || change->stream == NONE)
        return NULL;
    *loop = &profile->loops.items[change->loops.items[0]];
    return (size_t)change->stream < (*loop)->streams.count ? &(*loop)->streams.items[change->stream]
                                                           : NULL;
}

static double merge_saving(const struct profile *profile, const struct change *change) {
    const struct loop *meant;
    const struct stream *stream = change_stream(profile, change, &meant);
    SCOPED(bundle) bundle = stream ? bundle_new(profile, meant, stream) : NULL;
    if (!bundle)
        return 0;
    double saving = 0;
    LIST_EACH(loop, profile->loops) {
        saving += bundle_saving(profile, bundle, loop);
    }
    return saving;
}

static double walk_saving(const struct profile *profile, const struct change *change) {
    const struct loop *loop;
    const struct stream *stream = change_stream(profile, change, &loop);
    struct column_walk walk;
    if (!stream || !column_walk_find(profile, loop, stream, &walk))
        return 0;
    return change_effect(change) == EFFECT_PITCH
               ? column_saving_by_pitch(profile, &walk, change->amount)
               : column_saving_by_rows(profile, &walk);
}

static double scattered_saving(const struct profile *profile, const struct change *change) {
    double saving = 0;
    LIST_EACH(index, change->loops) {
        const struct loop *loop = &profile->loops.items[*index];
        LIST_EACH(stream, loop->streams) {
            struct reach reach = reach_of(profile, loop, stream);
            if (g_str_equal(stream->target, change->target))
                saving += reach_saving(profile, &reach, change_effect(change));
        }
    }
    return saving;
}

double change_saving(const struct profile *profile, const struct change *change) {
    switch (change_effect(change)) {
    case EFFECT_SEPARATE:
    case EFFECT_BATCH:
        return contention_saving(profile, change);
    case EFFECT_DIVIDE:
        return contention_saving(profile, change) * (change->privatizes ? 1 : PARTIAL_FIX);
    case EFFECT_LAYOUT:
        return layout_saving(profile, change);
    case EFFECT_MERGE:
        return merge_saving(profile, change);
    case EFFECT_ROW_ORDER:
    case EFFECT_PITCH:
        return walk_saving(profile, change);
    case EFFECT_SEQUENTIAL:
    case EFFECT_PREFETCH:
    case EFFECT_HUGE_PAGES:
        return scattered_saving(profile, change);
    }
    g_assert_not_reached();
}

struct speedup speedup_of_saving(const struct profile *profile, double saving) {
    saving = MIN(saving, MAX_SAVING);
    double low = isnan(profile->totals.memory_share) ? 0 : saving * SAVING_LOW_FACTOR;
    double high = saving + MIN(saving, 1 - saving) * SAVING_HIGH_MARGIN;
    return (struct speedup){1 / (1 - saving), 1 / (1 - MIN(low, high)), 1 / (1 - MAX(low, high)),
                            SPEEDUP_MODEL};
}
