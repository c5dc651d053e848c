/* Chooses the advice for each contended line, and gives `chunk` for interleaved indices. */
#include "analyzer/advice/contention.h"

#include "analyzer/advice/wording.h"

void advice_add_finding(struct adviser *adviser, struct advice *advice, int32_t finding) {
    const struct profile *profile = adviser->profile;
    LIST_EACH(field, profile->sharing.items[finding].fields) {
        advice_add_field(adviser, advice, *field);
    }
    LIST_EACH(accessor, profile->sharing.items[finding].accessors) {
        if (accessor->site != NONE)
            advice_add_loop(adviser, advice, profile->sites.items[accessor->site].loop);
    }
}

static const struct field *main_field(const struct profile *profile,
                                      const struct sharing *sharing) {
    return &profile->fields.items[sharing->fields.items[0]];
}

struct advice advice_for_finding(struct adviser *adviser, enum advice_kind kind, int32_t finding) {
    const struct sharing *sharing = &adviser->profile->sharing.items[finding];
    const struct field *field =
        sharing->fields.count ? main_field(adviser->profile, sharing) : NULL;
    struct advice advice = advice_new(kind, field ? field->target : "");
    advice.change.sharing = finding;
    advice.change.type = field ? field->type : NONE;
    advice_add_finding(adviser, &advice, finding);
    return advice;
}

static const char *phrase_bytes(struct profile *profile, const struct accessor *accessor) {
    if (accessor->field != NONE)
        return profile->fields.items[accessor->field].name;
    return profile_format(profile, "the bytes at offset %u", accessor->offset);
}

/* Threads often go by their process's name, which tells them apart no better than none. */
static const char *phrase_accessor(struct profile *profile, const struct accessor *accessor,
                                   const struct accessor *other) {
    bool named = *accessor->thread_name && *other->thread_name &&
                 strcmp(accessor->thread_name, other->thread_name) != 0;
    return profile_format(
        profile, "%s %s %s",
        named ? accessor->thread_name : profile_format(profile, "%u", accessor->tid),
        accessor->access & ACCESS_WRITE ? "writes" : "reads", phrase_bytes(profile, accessor));
}

const char *phrase_finding(struct profile *profile, const struct sharing *sharing) {
    const struct accessor *one = NULL, *other = NULL;
    LIST_EACH(accessor, sharing->accessors) {
        if (!one && accessor->access & ACCESS_WRITE)
            one = accessor;
    }
    one = one ? one : sharing->accessors.items;
    LIST_EACH(accessor, sharing->accessors) {
        bool fits = (accessor->offset == one->offset) == (sharing->kind == SHARING_TRUE);
        if (!other && accessor_owner(accessor) != accessor_owner(one) && fits)
            other = accessor;
    }
    const char *who =
        sharing->ownership == OWNED_BY_NONE
            ? profile_format(profile, "Threads that pick different elements meet at %s",
                             phrase_bytes(profile, one))
        : other && one->task && other->task
            ? profile_format(
                  profile,
                  "One task writes %s while another uses %s, on whichever threads run them",
                  phrase_bytes(profile, one), phrase_bytes(profile, other))
        : other ? profile_format(profile,
                                 sharing->across_processes ? "Process %s while process %s"
                                                           : "Thread %s while thread %s",
                                 phrase_accessor(profile, one, other),
                                 phrase_accessor(profile, other, one))
                : profile_format(profile, "Several threads use %s", phrase_bytes(profile, one));
    const char *where =
        sharing->lines > 1 ? profile_format(profile, " (%u such lines)", sharing->lines) : "";
    return profile_format(profile,
                          "%s, on one %u-byte line%s. Passing it between cores takes %.0f%% of the "
                          "memory cost%s.",
                          who, profile->run.geometry.line_size, where, 100 * sharing->share,
                          sharing->confirmed ? "" : ", by samples alone (unconfirmed)");
}

static uint64_t element_size(const struct profile *profile, const struct field *field) {
    if (field->element_size)
        return field->element_size;
    return MAX(field->type != NONE ? profile->types.items[field->type].size : field->size, 1);
}

static bool steps_through(const struct profile *profile, const struct accessor *accessor) {
    int32_t loop = accessor->site == NONE ? NONE : profile->sites.items[accessor->site].loop;
    if (loop == NONE)
        return false;
    LIST_EACH(stream, profile->loops.items[loop].streams) {
        LIST_EACH(use, stream->uses) {
            if (use->field == accessor->field && stream_step(stream) > stream->element_size)
                return true;
        }
    }
    return false;
}

/* Whether each owner has many elements of this size, and not one slot. */
static bool is_interleaved(const struct profile *profile, const struct sharing *sharing,
                           uint64_t size) {
    if (sharing->ownership != OWNED_BY_NONE && steps_through(profile, sharing->accessors.items))
        return true;
    /* A thread that runs many tasks visits many slots. */
    if (sharing->ownership != OWNED_BY_THREADS)
        return false;
    if (sharing->lines > 2 * MAX(profile->totals.threads, 1))
        return true;
    LIST_EACH(a, sharing->accessors) {
        LIST_EACH(b, sharing->accessors) {
            LIST_EACH(between, sharing->accessors) {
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
    advice.change.amount = line_size / MIN(size & -size, line_size);
    advice.why = profile_format(
        profile,
        "%s The threads take neighbouring indices of one array. Give each a run of them: a "
        "multiple of %" G_GUINT64_FORMAT " elements, which is a whole number of lines, and the "
        "longer the better.",
        phrase_finding(profile, sharing), advice.change.amount);
    advice.drawbacks = "Long runs balance the load less well where some indices take more work.";
    struct blanks blanks = {
        .name = spell_name(profile, field->element_size ? field->name : field->target),
        .amount = advice.change.amount};
    advice.code = snippet_fill(profile, SNIPPET_CHUNKS, field->language, blanks);
    adviser_offer(adviser, &advice);
}

/* The data has no name, so the advice goes by the source line that uses it. */
static void advise_on_unnamed(struct adviser *adviser, int32_t finding) {
    struct profile *profile = adviser->profile;
    const struct sharing *sharing = &profile->sharing.items[finding];
    int32_t site = sharing->accessors.items[0].site;
    if (sharing->kind != SHARING_FALSE || site == NONE || !*profile->sites.items[site].source.file)
        return;
    struct source_line source = profile->sites.items[site].source;
    g_autofree char *file = g_path_get_basename(source.file);
    bool interleaved = is_interleaved(profile, sharing, sharing->accessors.items[0].size);
    struct advice advice =
        advice_for_finding(adviser, interleaved ? ADVICE_CHUNK : ADVICE_PAD, finding);
    uint32_t line_size = adviser->geometry->line_size;
    advice.change.amount = interleaved ? 0 : line_size;
    advice.change.target = profile_format(profile, "the data at %s:%u", file, source.line);
    advice.why = profile_format(
        profile,
        interleaved ? "%s Give each thread long runs of neighbouring elements, in multiples of %u "
                      "bytes."
                    : "%s Align each thread's part to %u bytes.",
        phrase_finding(profile, sharing), line_size);
    advice.drawbacks = "Which members these are is not known, so no code is given.";
    adviser_offer(adviser, &advice);
}

void advise_on_sharing(struct adviser *adviser) {
    const struct profile *profile = adviser->profile;
    for (size_t i = 0; i < profile->sharing.count; i++) {
        const struct sharing *sharing = &profile->sharing.items[i];
        if (!sharing->accessors.count)
            continue;
        if (!sharing->fields.count ||
            (sharing->kind == SHARING_FALSE && sharing->neighbours == NEIGHBOURS_UNKNOWN &&
             field_is_any_member(main_field(profile, sharing))))
            advise_on_unnamed(adviser, i);
        else if (sharing->kind == SHARING_TRUE)
            advise_shard(adviser, i);
        else if (sharing->neighbours == NEIGHBOURS_ELEMENTS &&
                 is_interleaved(profile, sharing,
                                element_size(profile, main_field(profile, sharing))))
            advise_chunk(adviser, i);
        else
            advise_pad(adviser, i);
    }
}
