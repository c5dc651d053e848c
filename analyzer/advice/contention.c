/* Advice for contended lines: `shard` for true sharing, `chunk` for interleaved indices. */
#include "analyzer/advice/contention.h"

#include "analyzer/advice/wording.h"

/* Of a contended access's time, what remains once the line stays put. */
static const double UNCONTENDED_PART = 0.12;
/* Sharding a lock or batching a signal removes only some of the traffic. */
static const double PARTIAL_CURE = 0.6;

void advice_add_finding(struct adviser *adviser, struct advice *advice, int32_t finding) {
    const struct profile *profile = adviser->profile;
    LIST_EACH(field, profile->sharing.items[finding].fields) {
        advice_add_field(adviser, advice, *field);
    }
    LIST_EACH(party, profile->sharing.items[finding].parties) {
        if (party->site != NONE)
            advice_add_loop(adviser, advice, profile->sites.items[party->site].loop);
    }
}

static const struct field *main_field(const struct profile *profile,
                                      const struct sharing *sharing) {
    return &profile->fields.items[sharing->fields.items[0]];
}

struct advice advice_for_finding(struct adviser *adviser, enum advice_kind kind, int32_t finding) {
    const struct field *field =
        main_field(adviser->profile, &adviser->profile->sharing.items[finding]);
    struct advice advice = advice_new(kind, field->target);
    advice.sharing = finding;
    advice.type = field->type;
    advice_add_finding(adviser, &advice, finding);
    return advice;
}

double finding_saving(const struct profile *profile, const struct sharing *sharing) {
    return run_part(profile, sharing->share) * (1 - UNCONTENDED_PART);
}

/* Threads often go by their process's name, which tells them apart no better than none. */
static const char *phrase_party(struct profile *profile, const struct party *party,
                                const struct party *other) {
    bool named = *party->thread_name && *other->thread_name &&
                 strcmp(party->thread_name, other->thread_name) != 0;
    return profile_format(
        profile, "%s %s %s", named ? party->thread_name : profile_format(profile, "%u", party->tid),
        party->access & ACCESS_WRITE ? "writes" : "reads",
        party->field != NONE ? profile->fields.items[party->field].name
                             : profile_format(profile, "the bytes at offset %u", party->offset));
}

const char *phrase_finding(struct profile *profile, const struct sharing *sharing) {
    const struct party *one = NULL, *other = NULL;
    LIST_EACH(party, sharing->parties) {
        if (!one && party->access & ACCESS_WRITE)
            one = party;
    }
    one = one ? one : sharing->parties.items;
    LIST_EACH(party, sharing->parties) {
        bool fits = (party->offset == one->offset) == (sharing->kind == SHARING_TRUE);
        if (!other && party->tid != one->tid && fits)
            other = party;
    }
    const char *who =
        other
            ? profile_format(profile, "Thread %s while thread %s",
                             phrase_party(profile, one, other), phrase_party(profile, other, one))
            : profile_format(profile, "Several threads use %s", main_field(profile, sharing)->name);
    const char *where =
        sharing->lines > 1 ? profile_format(profile, " (%u such lines)", sharing->lines) : "";
    return profile_format(profile,
                          "%s, on one %u-byte line%s. Passing it between cores takes %.0f%% of the "
                          "memory cost%s.",
                          who, profile->run.geometry.line_size, where, 100 * sharing->share,
                          sharing->confirmed ? "" : ", by samples alone (unconfirmed)");
}

bool sharing_has_several_writers(const struct sharing *sharing) {
    const struct party *first = NULL;
    LIST_EACH(party, sharing->parties) {
        if (!(party->access & ACCESS_WRITE))
            continue;
        if (first && party->tid != first->tid)
            return true;
        first = party;
    }
    return false;
}

static void advise_shard(struct adviser *adviser, int32_t finding) {
    struct profile *profile = adviser->profile;
    const struct sharing *sharing = &profile->sharing.items[finding];
    const struct field *field = main_field(profile, sharing);
    struct advice advice = advice_for_finding(adviser, ADVICE_SHARD, finding);
    struct blanks blanks = {spell_field_type(profile, field), spell_name(profile, field->name),
                            .amount = adviser->geometry->line_size};
    enum snippet snippet = SNIPPET_SHARDS;
    double saving = finding_saving(profile, sharing);
    const char *remedy;
    if (field->is_lock) {
        remedy = "Divide the data that the lock guards, with a lock for each part, or take it once "
                 "for a batch of work";
        blanks.member = "One lock for each part of the data; choose the part by the key's hash.";
        advice.drawbacks = "Work that spans parts must take several locks, always in one order.";
        saving *= PARTIAL_CURE;
    } else if (sharing_has_several_writers(sharing)) {
        remedy = "Let each thread accumulate in a local variable or a slot of its own, and combine "
                 "them when the total is wanted";
        blanks.member = "Thread t updates slot t alone; a reader combines them all.";
        advice.drawbacks = "Reading the total takes longer, and it is no longer exact at every "
                           "instant. It does not suit a value that threads decide by, such as a "
                           "ticket or a reference count.";
    } else {
        remedy = "Publish it less often, or let the readers work from a copy of their own";
        snippet = SNIPPET_CACHED_COPY;
        advice.drawbacks = "Readers see changes later.";
        saving *= PARTIAL_CURE;
    }
    advice.why =
        profile_format(profile, "%s They want the same bytes, so padding will not help. %s.",
                       phrase_finding(profile, sharing), remedy);
    advice.code = snippet_fill(profile, snippet, field->language, blanks);
    adviser_offer(adviser, &advice, saving);
}

static uint64_t element_size(const struct profile *profile, const struct field *field) {
    if (field->element_size)
        return field->element_size;
    return MAX(field->type != NONE ? profile->types.items[field->type].size : field->size, 1);
}

static bool steps_through(const struct profile *profile, const struct party *party) {
    int32_t loop = party->site == NONE ? NONE : profile->sites.items[party->site].loop;
    if (loop == NONE)
        return false;
    LIST_EACH(stream, profile->loops.items[loop].streams) {
        LIST_EACH(use, stream->uses) {
            if (use->field == party->field && stream_step(stream) > stream->element_size)
                return true;
        }
    }
    return false;
}

/* Whether each thread has many of the array's elements, and not one slot. */
static bool is_interleaved(const struct profile *profile, const struct sharing *sharing) {
    if (sharing->neighbours != NEIGHBOURS_ELEMENTS)
        return false;
    if (sharing->lines > 2 * MAX(profile->totals.threads, 1) ||
        steps_through(profile, sharing->parties.items))
        return true;
    uint64_t size = element_size(profile, main_field(profile, sharing));
    LIST_EACH(a, sharing->parties) {
        LIST_EACH(b, sharing->parties) {
            LIST_EACH(between, sharing->parties) {
                if (a->tid == b->tid && b->offset >= a->offset + 2 * size &&
                    between->tid != a->tid && between->offset > a->offset &&
                    between->offset < b->offset)
                    return true;
            }
        }
    }
    return false;
}

static void advise_chunk(struct adviser *adviser, int32_t finding) {
    struct profile *profile = adviser->profile;
    const struct sharing *sharing = &profile->sharing.items[finding];
    const struct field *field = main_field(profile, sharing);
    uint64_t size = element_size(profile, field), line_size = adviser->geometry->line_size;
    struct advice advice = advice_for_finding(adviser, ADVICE_CHUNK, finding);
    advice.amount = line_size / MIN(size & -size, line_size);
    advice.why = profile_format(
        profile,
        "%s The threads take neighbouring indices of one array. Give each a run of them: a "
        "multiple of %" G_GUINT64_FORMAT " elements, which is a whole number of lines, and the "
        "longer the better.",
        phrase_finding(profile, sharing), advice.amount);
    advice.drawbacks = "Long runs balance the load less well where some indices take more work.";
    struct blanks blanks = {
        .name = spell_name(profile, field->element_size ? field->name : field->target),
        .amount = advice.amount};
    advice.code = snippet_fill(profile, SNIPPET_CHUNKS, field->language, blanks);
    adviser_offer(adviser, &advice, finding_saving(profile, sharing));
}

void advise_on_sharing(struct adviser *adviser) {
    const struct profile *profile = adviser->profile;
    for (size_t i = 0; i < profile->sharing.count; i++) {
        const struct sharing *sharing = &profile->sharing.items[i];
        if (!sharing->fields.count || !sharing->parties.count)
            continue;
        if (sharing->kind == SHARING_TRUE)
            advise_shard(adviser, i);
        else if (is_interleaved(profile, sharing))
            advise_chunk(adviser, i);
        else
            advise_pad(adviser, i);
    }
}
