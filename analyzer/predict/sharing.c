/* Builds the patterns of a contended line: a thread for each accessor, first together, then apart.
 */
#include "analyzer/predict/cursors.h"
#include "core/change/model.h"
#include "kernels/timing/threads.h"

#include <math.h>

enum {
    LINE = 64,
    APART = 2 * LINE,
    LOCK_WORD = 4,
};

/* The threads on the line, in order of appearance, as far as there are cores for them. */
static size_t choose_threads(const struct sharing *sharing, unsigned cores, int64_t *owners) {
    size_t count = 0;
    for (int writers = 1; writers >= 0; writers--)
        LIST_EACH(accessor, sharing->accessors) {
            bool skip = writers && !(accessor->access & ACCESS_WRITE);
            for (size_t i = 0; i < count; i++)
                skip |= owners[i] == accessor_owner(accessor);
            if (!skip && count < MIN(cores, PATTERN_MAX_THREADS))
                owners[count++] = accessor_owner(accessor);
        }
    return count;
}

/* The loop of the thread's costliest access to the line, or NULL. */
static const struct loop *loop_of(const struct profile *profile, const struct sharing *sharing,
                                  int64_t owner) {
    const struct accessor *best = NULL;
    LIST_EACH(accessor, sharing->accessors)
        if (accessor_owner(accessor) == owner && accessor->site != NONE &&
            (!best || accessor->share > best->share))
            best = accessor;
    int32_t loop = best ? profile->sites.items[best->site].loop : NONE;
    return loop == NONE ? NULL : &profile->loops.items[loop];
}

static void add_accessor(const struct profile *profile, const struct accessor *accessor,
                         struct pattern_loop *loop) {
    struct pattern_access access = {NONE, .offset = accessor->offset % LINE,
                                    .access = accessor->access};
    bool is_lock = accessor->field != NONE && profile->fields.items[accessor->field].is_lock;
    uint64_t size = is_lock ? LOCK_WORD : replay_case_word_within(accessor->size);
    /* An atomic that straddled two lines would lock the bus. */
    access.offset -= access.offset % size;
    replay_case_add_accesses(loop, access, size);
    if (is_lock && accessor->access & ACCESS_ATOMIC)
        replay_case_add_accesses(loop, access, size); /* once to take it, once to release it */
}

/* Padding gives each thread a line to itself. With a private copy, its updates need no lock either.
 */
static void separate(const struct change *change, struct replay_case *replay_case) {
    replay_case->after = replay_case->before;
    for (size_t thread = 0; thread < replay_case->after.loop_count; thread++) {
        struct pattern_loop *loop = &replay_case->after.loops[thread];
        for (size_t i = 0; i < loop->access_count; i++) {
            loop->accesses[i].offset += thread * APART;
            if (change->privatizes)
                loop->accesses[i].access &= ~ACCESS_ATOMIC;
        }
    }
}

static const struct stream *stream_of(const struct change *change, const struct loop *loop) {
    if (loop)
        LIST_EACH(stream, loop->streams)
            if (replay_case_concerns(change, stream) && stream->element_size)
                return stream;
    return NULL;
}

/* One thread's part of an array: every `step`th element from `first`. */
static void deal(const struct stream *stream, uint64_t first, struct pattern_level part,
                 struct pattern_loop *loop) {
    *loop =
        (struct pattern_loop){.cursors = {{CURSOR_STRIDED, .levels = {part}}}, .cursor_count = 1};
    LIST_EACH(use, stream->uses) {
        uint64_t offset = first * stream->element_size + use->offset;
        replay_case_add_accesses(
            loop, (struct pattern_access){.offset = offset, .access = use->access}, use->size);
    }
}

static bool deal_array(const struct profile *profile, const struct change *change,
                       const struct loop *loop, struct replay_case *replay_case, GError **error) {
    const struct stream *stream = stream_of(change, loop);
    double slots = stream ? stream_slots(&profile->run.geometry, stream) : NAN;
    if (!stream || isnan(slots))
        return fail_with(error, ERROR_UNAVAILABLE, "the extent of %s is unknown", change->target);
    size_t threads = replay_case->before.loop_count;
    uint64_t each = ceil(slots / threads);
    replay_case->before.arrays[0].element_size = stream->element_size;
    replay_case->after = replay_case->before;
    for (size_t i = 0; i < threads; i++) {
        struct pattern_loop *before = &replay_case->before.loops[i],
                            *after = &replay_case->after.loops[i];
        deal(stream, i, (struct pattern_level){each, threads}, before);
        deal(stream, 0, (struct pattern_level){each, 1}, after);
        for (size_t access = 0; access < after->access_count; access++)
            after->accesses[access].array = i;
        replay_case->after.arrays[i] = replay_case->before.arrays[0];
        replay_case_add_work(before, loop, MAX(stream->elements_per_iteration, 1));
        after->work = before->work;
    }
    replay_case->after.array_count = threads;
    return true;
}

static bool is_fixed(const struct change *change, const struct sharing *fixed,
                     const struct sharing *sharing) {
    LIST_EACH(field, sharing->fields)
        if (sharing->kind == fixed->kind && replay_case_concerns_field(change, *field))
            return true;
    return sharing == fixed;
}

/* The loops that the advice names; or at least the time spent at the contended accesses. */
static double run_share_of(const struct profile *profile, const struct change *change) {
    double loops = 0, stalls = 0;
    LIST_EACH(loop, change->loops)
        loops += loop_runtime_fraction(profile, &profile->loops.items[*loop]);
    LIST_EACH(sharing, profile->sharing)
        if (is_fixed(change, &profile->sharing.items[change->sharing], sharing))
            stalls += runtime_fraction(profile, sharing->share);
    return fmax(loops, stalls);
}

bool replay_case_of_sharing(const struct profile *profile, const struct change *change,
                            struct replay_case *replay_case, GError **error) {
    const struct sharing *sharing = &profile->sharing.items[change->sharing];
    int64_t owners[PATTERN_MAX_THREADS];
    size_t threads = choose_threads(sharing, threads_core_count(), owners);
    if (threads < 2)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "replaying contention takes two threads on two cores");
    *replay_case = (struct replay_case){
        .before = {.arrays = {{.element_size = LINE}}, .array_count = 1, .loop_count = threads},
        .run_share = run_share_of(profile, change),
    };
    if (change_effect(change) == EFFECT_BATCH)
        return deal_array(profile, change, loop_of(profile, sharing, owners[0]), replay_case,
                          error);

    for (size_t i = 0; i < threads; i++) {
        struct pattern_loop *loop = &replay_case->before.loops[i];
        LIST_EACH(accessor, sharing->accessors)
            if (accessor_owner(accessor) == owners[i])
                add_accessor(profile, accessor, loop);
        /* Outside a loop, few of a function's instructions may be on the path that is taken. */
        static const struct loop just_a_call = {.calls = true};
        const struct loop *profiled = loop_of(profile, sharing, owners[i]);
        replay_case_add_work(loop, profiled && profiled->is_loop ? profiled : &just_a_call, 1);
    }
    separate(change, replay_case);
    return true;
}
