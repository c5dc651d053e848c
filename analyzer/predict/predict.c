#include "analyzer/predict/predict.h"

#include "analyzer/predict/replay_case.h"
#include "core/base/statistics.h"
#include "core/change/model.h"
#include "kernels/replay/replay.h"
#include "kernels/timing/arena.h"
#include "kernels/timing/threads.h"

#include <math.h>

enum {
    MAX_CASES = 4,
    MAX_ROUNDS = 9,
    BYTES_TIMES_LLC = 6,
    MIN_BYTES = 192 << 20,
    MAX_BYTES = 384 << 20,
};

/* The rest of PREDICT_MAX_SECONDS is for the step that is under way, and for unmapping. */
static const double BUDGET_SECONDS = 2.6;
static const double TIMING_SECONDS = 0.03;
static const double MIN_RUN_SHARE = 0.02;

struct prediction {
    struct replay_case cases[MAX_CASES];
    size_t replay_case_count;
    double like_first; /* of the run: loops that gain but are not replayed */
    const struct progress *progress;
    double start;
};

static bool gains(const struct profile *profile, const struct change *change,
                  const struct loop *loop) {
    LIST_EACH(index, change->loops)
        if (&profile->loops.items[*index] == loop)
            return true;
    return false;
}

/* A new layout reaches every loop over the data, and may slow some down. */
static bool may_lose(const struct change *change, const struct loop *loop) {
    if (change->structs.count || change_effect(change) == EFFECT_MERGE)
        LIST_EACH(stream, loop->streams)
            if (replay_case_concerns(change, stream))
                return true;
    return false;
}

static bool add_loop_cases(struct prediction *prediction, const struct profile *profile,
                           const struct change *change, GError **error) {
    const struct loop *first = NULL;
    LIST_EACH(loop, profile->loops)
        if (!first && gains(profile, change, loop))
            first = loop;
    if (!first)
        return fail_with(error, ERROR_UNAVAILABLE, "it is about no particular loop");
    if (!replay_case_of_loop(profile, change, first,
                             &prediction->cases[prediction->replay_case_count++], error))
        return false;

    LIST_EACH(loop, profile->loops) {
        bool gaining = gains(profile, change, loop);
        if (loop == first || !(gaining || may_lose(change, loop)))
            continue;
        if (prediction->replay_case_count < MAX_CASES &&
            loop_runtime_fraction(profile, loop) >= MIN_RUN_SHARE &&
            replay_case_of_loop(profile, change, loop,
                                &prediction->cases[prediction->replay_case_count], NULL))
            prediction->replay_case_count++;
        else if (gaining)
            prediction->like_first += loop_runtime_fraction(profile, loop);
    }
    return true;
}

static bool reorders_a_tree(const struct profile *profile, const struct change *change) {
    LIST_EACH(index, change->loops)
        LIST_EACH(stream, profile->loops.items[*index].streams)
            if (replay_case_concerns(change, stream) && stream_is_tree(stream))
                return change_effect(change) == EFFECT_SEQUENTIAL;
    return false;
}

static bool has_replay(const struct profile *profile, const struct change *change) {
    enum effect effect = change_effect(change);
    LIST_EACH(index, change->loops)
        LIST_EACH(stream, profile->loops.items[*index].streams)
            if (replay_case_concerns(change, stream) &&
                ((effect == EFFECT_SEQUENTIAL && stream_is_nested(profile, stream)) ||
                 (effect == EFFECT_MERGE && stream->index_bytes > stream->element_size)))
                return false;
    return effect != EFFECT_SHRINK && effect != EFFECT_INLINE && effect != EFFECT_POOL &&
           effect != EFFECT_KEEP;
}

static bool add_cases(struct prediction *prediction, const struct profile *profile,
                      const struct change *change, GError **error) {
    if (change_effect(change) == EFFECT_HUGE_PAGES && !arena_has_huge_pages())
        return fail_with(error, ERROR_UNAVAILABLE,
                         "this machine gives no transparent huge pages of 2 MB");
    if (reorders_a_tree(profile, change))
        return fail_with(error, ERROR_UNAVAILABLE,
                         "it may be a tree, and a search cannot be replayed as a scan");
    if (change_effect(change) == EFFECT_DIVIDE && !change->privatizes)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "how much contention remains depends on how the work is divided");
    if (!has_replay(profile, change))
        return fail_with(error, ERROR_UNAVAILABLE, "the replay cannot make this kind of change");
    if (change->sharing == NONE
            ? !add_loop_cases(prediction, profile, change, error)
            : !replay_case_of_sharing(profile, change,
                                      &prediction->cases[prediction->replay_case_count++], error))
        return false;
    prediction->cases[0].run_share += prediction->like_first;

    uint64_t bytes = BYTES_TIMES_LLC * geometry_of_this_machine().llc.size;
    bytes = CLAMP(bytes, MIN_BYTES, MAX_BYTES);
    for (size_t i = 0; i < prediction->replay_case_count; i++) {
        if (!(prediction->cases[i].run_share > 0))
            return fail_with(error, ERROR_UNAVAILABLE, "its part of the run is unknown");
        replay_case_shrink(&prediction->cases[i].before, bytes);
        replay_case_shrink(&prediction->cases[i].after, bytes);
    }
    return true;
}

static double budget_used(const struct prediction *prediction) {
    return (clock_seconds() - prediction->start) / BUDGET_SECONDS;
}

static bool may_go_on(const struct prediction *prediction, GError **error) {
    const struct progress *progress = prediction->progress;
    double used = budget_used(prediction);
    if (progress && progress->report && !progress->report(progress->context, fmin(used, 1)))
        return fail_with(error, ERROR_CANCELLED, "the prediction was cancelled");
    return used < 1 || fail_with(error, ERROR_UNAVAILABLE,
                                 "replaying it takes over %d seconds here", PREDICT_MAX_SECONDS);
}

static bool time_pattern(const struct prediction *prediction, const struct pattern *pattern,
                         uint64_t seed, double *nanoseconds, GError **error) {
    SCOPED(replay) replay = replay_new(pattern, seed, error);
    if (!replay)
        return false;
    do {
        if (!may_go_on(prediction, error))
            return false;
    } while (replay_fill_some(replay));
    replay_time(replay, TIMING_SECONDS, nanoseconds);
    return true;
}

double predict_whole_run(const struct timed_part *parts, size_t count) {
    double replayed = 0, time_after = 0;
    for (size_t i = 0; i < count; i++) {
        replayed += parts[i].run_share;
        time_after += parts[i].run_share * parts[i].after / parts[i].before;
    }
    return fmax(replayed, 1) / (fmax(1 - replayed, 0) + time_after);
}

/* Times every replay case once, and gives the speed-up of the whole run. */
static bool time_round(const struct prediction *prediction, uint64_t seed, double *speedup,
                       GError **error) {
    struct timed_part parts[MAX_CASES * PATTERN_MAX_THREADS];
    size_t count = 0;
    for (size_t i = 0; i < prediction->replay_case_count; i++) {
        const struct replay_case *replay_case = &prediction->cases[i];
        double before[PATTERN_MAX_THREADS], after[PATTERN_MAX_THREADS];
        if (!time_pattern(prediction, &replay_case->before, seed, before, error) ||
            !time_pattern(prediction, &replay_case->after, seed, after, error))
            return false;
        size_t threads = replay_case->before.loop_count;
        for (size_t thread = 0; thread < threads; thread++) {
            parts[count++] = (struct timed_part){replay_case->run_share / threads, before[thread],
                                                 after[thread]};
            g_debug("case %zu, thread %zu, %.0f%% of the run: %.2f ns an iteration, then %.2f", i,
                    thread, 100 * replay_case->run_share / threads, before[thread], after[thread]);
        }
    }
    *speedup = predict_whole_run(parts, count);
    return true;
}

bool predict_speedup(const struct profile *profile, const struct change *change,
                     const struct progress *progress, struct speedup *speedup, GError **error) {
    g_autofree struct prediction *prediction = g_new0(struct prediction, 1);
    prediction->progress = progress;
    prediction->start = clock_seconds();
    if (!add_cases(prediction, profile, change, error))
        return false;

    double speedups[MAX_ROUNDS];
    size_t rounds = 0;
    g_autoptr(GError) cause = NULL;
    while (time_round(prediction, rounds + 1, &speedups[rounds], &cause))
        if (++rounds == MAX_ROUNDS || budget_used(prediction) * (rounds + 1) / rounds > 1)
            break;
    if (rounds == 0 || g_error_matches(cause, DODPROF_ERROR, ERROR_CANCELLED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    struct interval interval = statistics_interval(speedups, rounds);
    *speedup = (struct speedup){interval.value, interval.low, interval.high, SPEEDUP_REPLAY};
    /* The loops' part of the run is then only modelled, and may be next to nothing. */
    if (isnan(profile->totals.memory_share)) {
        speedup->low = MIN(speedup->low, 1);
        speedup->high = MAX(speedup->high, 1);
    }
    return true;
}
