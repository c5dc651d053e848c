/* Advice for true sharing. What helps depends on what the threads use the bytes for. */
#include "analyzer/advice/contention.h"
#include "analyzer/advice/wording.h"

enum purpose {
    PURPOSE_TOTAL,
    PURPOSE_LOCK,
    PURPOSE_SHARED_LOCK,
    PURPOSE_NEWS, /* one thread writes, and others watch */
    PURPOSE_SIGNAL,
    PURPOSE_OWNERSHIP,
    PURPOSE_LIBRARY,
};

static const struct fix {
    const char *remedy, *drawbacks;
    enum snippet snippet; /* SNIPPET_COUNT where no code fits every program */
    const char *comment;
} FIXES[] = {
    [PURPOSE_TOTAL] = {"Let each thread accumulate in a local variable or a slot of its own, and "
                       "combine them when the total is wanted",
                       "Reading the total takes longer, and it is no longer exact at every "
                       "instant. It does not suit a value that threads decide by, such as a ticket "
                       "or a reference count: take those less often, or in batches.",
                       SNIPPET_SHARDS,
                       "Thread t updates slot t alone; a reader combines them all."},
    [PURPOSE_LOCK] = {"Divide the data that the lock guards, with a lock for each part, or take it "
                      "once for a batch of work",
                      "Work that spans parts must take several locks, always in one order.",
                      SNIPPET_SHARDS,
                      "One lock for each part of the data; choose the part by the key's hash."},
    [PURPOSE_SHARED_LOCK] =
        {"Readers write to the lock too. Give each reader a lock of its own, or "
         "take it once for a batch of work",
         "A writer must then take every lock, always in one order.", SNIPPET_SHARDS,
         "Reader t takes lock t alone; a writer takes them all."},
    [PURPOSE_NEWS] = {"Publish it less often, or let the readers work from a copy of their own",
                      "Readers see changes later.", SNIPPET_CACHED_COPY, ""},
    [PURPOSE_SIGNAL] = {"The threads coordinate through it, as with a spin lock, a flag or a "
                        "lock-free list. Do more work each time, or divide the data so that fewer "
                        "threads meet at one",
                        "Larger batches make the other threads wait longer.", SNIPPET_COUNT, ""},
    [PURPOSE_OWNERSHIP] = {"Each copy of the pointer changes its count. Take one copy for each "
                           "thread, and pass references to that",
                           "The object lives for as long as any thread keeps its copy.",
                           SNIPPET_COUNT, ""},
    [PURPOSE_LIBRARY] = {"They are a library's own, so call it less often, or give each thread its "
                         "own instance. With an allocator, reuse blocks, or free each on the "
                         "thread that allocated it",
                         "", SNIPPET_COUNT, ""},
};

/* What the fight is over: a lock before the data that it guards, and what is written before what is
 * only read. The fields are in order of cost. */
static const struct field *contended_field(const struct profile *profile,
                                           const struct sharing *sharing) {
    const struct field *best = NULL;
    int best_rank = -1;
    LIST_EACH(index, sharing->fields) {
        const struct field *field = &profile->fields.items[*index];
        bool written = false;
        LIST_EACH(accessor, sharing->accessors) {
            written |= accessor->field == *index && accessor->access & ACCESS_WRITE;
        }
        int rank = 4 * !field_is_librarys(profile, field) + 2 * field->is_lock + written;
        if (rank > best_rank)
            best = field, best_rank = rank;
    }
    return best;
}

static bool has_several_writers(const struct sharing *sharing) {
    const struct accessor *first = NULL;
    LIST_EACH(accessor, sharing->accessors) {
        if (!(accessor->access & ACCESS_WRITE))
            continue;
        if (first && accessor->tid != first->tid)
            return true;
        first = accessor;
    }
    return false;
}

/* Whether its costliest write puts a value in place, where a total is added to. Floating-point
 * totals have no atomic addition, so they are swapped in too. */
static bool is_replaced(const struct profile *profile, const struct field *field) {
    if (field->content == CONTENT_FLOATING)
        return false;
    LIST_EACH(index, field->sites) {
        const struct site *site = &profile->sites.items[*index];
        if (site->access & ACCESS_WRITE)
            return site->write_kind == WRITE_EXCHANGE ||
                   (field->is_atomic && site->write_kind == WRITE_STORE);
    }
    return false;
}

static enum purpose purpose_of(const struct profile *profile, const struct sharing *sharing,
                               const struct field *field) {
    if (field->content == CONTENT_REFERENCE_COUNT)
        return PURPOSE_OWNERSHIP;
    if (field_is_librarys(profile, field))
        return PURPOSE_LIBRARY;
    if (field->content == CONTENT_SHARED_LOCK)
        return PURPOSE_SHARED_LOCK;
    if (field->is_lock || field->content == CONTENT_SPIN_LOCK)
        return PURPOSE_LOCK;
    if (!has_several_writers(sharing))
        return PURPOSE_NEWS;
    return is_replaced(profile, field) ? PURPOSE_SIGNAL : PURPOSE_TOTAL;
}

void advise_shard(struct adviser *adviser, int32_t finding) {
    struct profile *profile = adviser->profile;
    const struct sharing *sharing = &profile->sharing.items[finding];
    const struct field *field = contended_field(profile, sharing);
    enum purpose purpose = purpose_of(profile, sharing, field);
    const struct fix *fix = &FIXES[purpose];

    struct advice advice = advice_for_finding(adviser, ADVICE_SHARD, finding);
    advice.change.target = field->target;
    advice.change.type = field->type;
    advice.why =
        profile_format(profile, "%s They want the same bytes, so padding will not help. %s.",
                       phrase_finding(profile, sharing), fix->remedy);
    advice.drawbacks = fix->drawbacks;
    const char *type = spell_field_type(profile, field);
    struct blanks blanks = {type, spell_name(profile, field->name), fix->comment,
                            .amount = adviser->geometry->line_size};
    if (fix->snippet != SNIPPET_COUNT)
        advice.code = snippet_fill(profile, fix->snippet, field->language, blanks);
    advice.change.privatizes = purpose == PURPOSE_TOTAL;
    adviser_offer(adviser, &advice);
}
