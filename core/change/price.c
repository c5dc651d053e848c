#include "core/change/price.h"

#include "core/change/bundle.h"
#include "core/change/column_walk.h"
#include "core/change/reach.h"
#include "core/change/study.h"

#include <math.h>

/* Of the run: something always remains. */
static const double MAX_SAVING = 0.94;
/* The gain's range is from this many times less to this many times more, where the model explains
 * the time that the loops take now. It widens by the factor that the model is off, to the power of
 * MISFIT_WEIGHT. A loop with no rate, or a machine with no speeds, counts as off by the last. */
static const double RANGE_FACTOR = 1.7, MISFIT_WEIGHT = 0.5, UNKNOWN_MISFIT = 1.5;
/* Of the allocator's time, what a pool or a kept buffer saves. Assumed. */
static const double ALLOCATION_SAVED = 0.8;
/* Dividing a lock or batching a signal removes only some of the traffic. Assumed. */
static const double PARTIAL_FIX = 0.6;

static double finding_saving(const struct profile *profile, const struct sharing *sharing) {
    double transfer = speeds_transfer(&profile->speeds),
           uncontended = speeds_atomic(&profile->speeds);
    return runtime_fraction(profile, sharing->share) * transfer / (transfer + uncontended);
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

/* With a copy for each thread, not even an atomic instruction is left. Elements that are picked at
 * random move between the cores however many there are, so more of them only collide less. */
static double division_saving(const struct profile *profile, const struct change *change) {
    if (change->sharing == NONE)
        return 0;
    const struct sharing *own = &profile->sharing.items[change->sharing];
    if (change->privatizes)
        return runtime_fraction(profile, own->share);
    LIST_EACH(other, profile->sharing)
        if (other->ownership == OWNED_BY_NONE && other->fields.count && own->fields.count &&
            other->fields.items[0] == own->fields.items[0])
            return PARTIAL_FIX * finding_saving(profile, other);
    return PARTIAL_FIX * finding_saving(profile, own) / MAX(own->lines, 1);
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

bool change_is_in_small_blocks(const struct profile *profile, const struct change *change) {
    LIST_EACH(index, change->loops)
        LIST_EACH(stream, profile->loops.items[*index].streams)
            if (g_str_equal(stream->target, change->target))
                return stream->residence == RESIDENCE_SEPARATE;
    return false;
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

static double shrink_saving(const struct profile *profile, const struct change *change) {
    if (change->type == NONE || !change->amount)
        return 0;
    SCOPED(study) study = study_new(profile, change->type);
    double saving = 0;
    ARRAY_EACH(const struct usage, usage, study->usages)
        saving += usage_saving_at_size(study, usage, change->amount);
    return saving;
}

double allocation_saving(const struct allocation *allocation, enum effect effect) {
    bool ends_calls = effect == EFFECT_POOL || allocation->is_buffer;
    return ALLOCATION_SAVED * (allocation->refault_share + ends_calls * allocation->user_share);
}

static double allocations_saving(const struct profile *profile, const struct change *change) {
    double saving = 0;
    LIST_EACH(index, change->allocations)
        saving += allocation_saving(&profile->allocations.items[*index], change_effect(change));
    return saving;
}

static bool allocates_for(const struct profile *profile, const struct allocation *allocation,
                          const struct change *change) {
    LIST_EACH(field, change->fields)
        if (g_str_equal(profile->fields.items[*field].name, allocation->target))
            return true;
    return change->type != NONE && allocation->type == change->type;
}

/* Memory must be faulted in, so more or less of it, or larger pages, change that time too. */
static double faults_saving(const struct profile *profile, const struct change *change) {
    double share = 0, after = 1;
    LIST_EACH(allocation, profile->allocations)
        share += allocates_for(profile, allocation, change) ? allocation->fault_share : 0;
    double size = change->type == NONE ? NAN : (double)profile->types.items[change->type].size;
    if (change_effect(change) == EFFECT_HUGE_PAGES && profile->speeds.huge_fault)
        after = (double)profile->speeds.huge_fault / profile->speeds.fault;
    else if (change_effect(change) == EFFECT_SHRINK)
        after = (double)change->amount / size;
    else if (change->structs.count)
        after = (double)proposal_size(&change->structs) / size;
    return isfinite(after) ? share * (1 - after) : 0;
}

static double access_saving(const struct profile *profile, const struct change *change) {
    switch (change_effect(change)) {
    case EFFECT_SEPARATE:
    case EFFECT_BATCH:
        return contention_saving(profile, change);
    case EFFECT_DIVIDE:
        return division_saving(profile, change);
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
    case EFFECT_INLINE:
    case EFFECT_SORT:
        return scattered_saving(profile, change);
    case EFFECT_SHRINK:
        return shrink_saving(profile, change);
    case EFFECT_POOL:
    case EFFECT_KEEP:
        return allocations_saving(profile, change);
    }
    g_assert_not_reached();
}

double change_saving(const struct profile *profile, const struct change *change) {
    return fmin(access_saving(profile, change) + faults_saving(profile, change), MAX_SAVING);
}

static double range_factor(const struct profile *profile, const struct change *change) {
    double off = 0, shares = 0;
    for (size_t i = 0; i < change->loops.count && change->sharing == NONE; i++) {
        const struct loop *loop = &profile->loops.items[change->loops.items[i]];
        double misfit = loop_misfit(profile, loop);
        g_debug("%s %s: %s takes %.2f times its modelled %.2f ns", advice_kind_name(change->kind),
                change->target, loop->function, misfit, loop_modelled_time(profile, loop));
        off += loop->share * fabs(log(misfit > 0 ? misfit : UNKNOWN_MISFIT));
        shares += loop->share;
    }
    off = (shares > 0 ? off / shares : log(UNKNOWN_MISFIT)) +
          (speeds_are_measured(&profile->speeds) ? 0 : log(UNKNOWN_MISFIT));
    return RANGE_FACTOR * exp(MISFIT_WEIGHT * off);
}

struct speedup change_speedup(const struct profile *profile, const struct change *change) {
    double saving = change_saving(profile, change), factor = range_factor(profile, change);
    /* Where the time on memory is only modelled, it may be next to nothing. */
    double least = isnan(profile->totals.memory_share) ? 0 : 1 / factor;
    if (saving < 0)
        return (struct speedup){1 / (1 - saving), 1 / (1 - saving * factor),
                                1 / (1 - saving * least), SPEEDUP_MODEL};
    double gain = gain_of_saving(saving);
    return (struct speedup){1 + gain, 1 + gain * least, 1 + gain * factor, SPEEDUP_MODEL};
}
