/* Builds the patterns of a contended line: a thread for each party, first together, then apart. */
#include "analyzer/predict/cursors.h"
#include "kernels/timing/threads.h"

#include <math.h>

enum {
    LINE = 64,
    APART = 2 * LINE,
    LOCK_WORD = 4,
};

/* The threads on the line, in order of appearance, as far as there are cores for them. */
static size_t choose_threads(const struct sharing *sharing, unsigned cores, uint32_t *tids) {
    size_t count = 0;
    for (int writers = 1; writers >= 0; writers--)
        LIST_EACH(party, sharing->parties) {
            bool skip = writers && !(party->access & ACCESS_WRITE);
            for (size_t i = 0; i < count; i++)
                skip |= tids[i] == party->tid;
            if (!skip && count < MIN(cores, PATTERN_MOST_THREADS))
                tids[count++] = party->tid;
        }
    return count;
}

/* The loop of the thread's costliest access to the line, or NULL. */
static const struct loop *loop_of(const struct profile *profile, const struct sharing *sharing,
                                  uint32_t tid) {
    const struct party *best = NULL;
    LIST_EACH(party, sharing->parties)
        if (party->tid == tid && party->site != NONE && (!best || party->share > best->share))
            best = party;
    int32_t loop = best ? profile->sites.items[best->site].loop : NONE;
    return loop == NONE ? NULL : &profile->loops.items[loop];
}

static void add_party(const struct profile *profile, const struct party *party,
                      struct pattern_loop *loop) {
    struct pattern_access access = {NONE, .offset = party->offset % LINE, .access = party->access};
    bool is_lock = party->field != NONE && profile->fields.items[party->field].is_lock;
    uint64_t size = is_lock ? LOCK_WORD : scene_word_within(party->size);
    /* An atomic that straddled two lines would lock the bus. */
    access.offset -= access.offset % size;
    scene_add_accesses(loop, access, size);
    if (is_lock && party->access & ACCESS_ATOMIC)
        scene_add_accesses(loop, access, size); /* once to take it, once to release it */
}

/* Padding gives each thread a line to itself. With shards, its updates need no lock either. */
static void separate(const struct advice *advice, struct scene *scene) {
    scene->after = scene->before;
    for (size_t thread = 0; thread < scene->after.loop_count; thread++) {
        struct pattern_loop *loop = &scene->after.loops[thread];
        for (size_t i = 0; i < loop->access_count; i++) {
            loop->accesses[i].offset += thread * APART;
            if (advice->kind == ADVICE_SHARD)
                loop->accesses[i].access &= ~ACCESS_ATOMIC;
        }
    }
}

static const struct stream *stream_of(const struct advice *advice, const struct loop *loop) {
    if (loop)
        LIST_EACH(stream, loop->streams)
            if (scene_concerns(advice, stream) && stream->element_size)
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
        scene_add_accesses(loop, (struct pattern_access){.offset = offset, .access = use->access},
                           use->size);
    }
}

static bool deal_array(const struct profile *profile, const struct advice *advice,
                       const struct loop *loop, struct scene *scene, GError **error) {
    const struct stream *stream = stream_of(advice, loop);
    double slots = stream ? stream_slots(&profile->run.geometry, stream) : NAN;
    if (!stream || isnan(slots))
        return fail_with(error, ERROR_UNAVAILABLE, "the extent of %s is unknown", advice->target);
    size_t threads = scene->before.loop_count;
    uint64_t each = ceil(slots / threads);
    scene->before.arrays[0].element_size = stream->element_size;
    scene->after = scene->before;
    for (size_t i = 0; i < threads; i++) {
        struct pattern_loop *before = &scene->before.loops[i], *after = &scene->after.loops[i];
        deal(stream, i, (struct pattern_level){each, threads}, before);
        deal(stream, 0, (struct pattern_level){each, 1}, after);
        for (size_t access = 0; access < after->access_count; access++)
            after->accesses[access].array = i;
        scene->after.arrays[i] = scene->before.arrays[0];
        scene_add_work(before, loop, MAX(stream->elements_a_turn, 1));
        after->work = before->work;
    }
    scene->after.array_count = threads;
    return true;
}

static bool is_mended(const struct advice *advice, const struct sharing *mended,
                      const struct sharing *sharing) {
    LIST_EACH(field, sharing->fields)
        if (sharing->kind == mended->kind && scene_concerns_field(advice, *field))
            return true;
    return sharing == mended;
}

/* The loops that the advice names; or at least the time spent at the contended accesses. */
static double run_share_of(const struct profile *profile, const struct advice *advice) {
    double loops = 0, stalls = 0;
    LIST_EACH(loop, advice->loops)
        loops += profile->loops.items[*loop].run_share;
    LIST_EACH(sharing, profile->sharing)
        if (is_mended(advice, &profile->sharing.items[advice->sharing], sharing))
            stalls += sharing->share * profile->totals.memory_share;
    return fmax(loops, stalls);
}

bool scene_of_sharing(const struct profile *profile, const struct advice *advice,
                      struct scene *scene, GError **error) {
    const struct sharing *sharing = &profile->sharing.items[advice->sharing];
    uint32_t tids[PATTERN_MOST_THREADS];
    size_t threads = choose_threads(sharing, threads_core_count(), tids);
    if (threads < 2)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "replaying contention takes two threads on two cores");
    *scene = (struct scene){
        .before = {.arrays = {{.element_size = LINE}}, .array_count = 1, .loop_count = threads},
        .run_share = run_share_of(profile, advice),
    };
    if (advice->kind == ADVICE_CHUNK)
        return deal_array(profile, advice, loop_of(profile, sharing, tids[0]), scene, error);

    for (size_t i = 0; i < threads; i++) {
        struct pattern_loop *loop = &scene->before.loops[i];
        LIST_EACH(party, sharing->parties)
            if (party->tid == tids[i])
                add_party(profile, party, loop);
        /* Outside a loop, few of a function's instructions may be on the path that is taken. */
        static const struct loop just_a_call = {.calls = true};
        const struct loop *profiled = loop_of(profile, sharing, tids[i]);
        scene_add_work(loop, profiled && profiled->is_loop ? profiled : &just_a_call, 1);
    }
    separate(advice, scene);
    return true;
}
