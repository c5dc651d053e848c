/* Tells false sharing from true on one line, by how hard each thread uses each of its bytes. */
#include "analyzer/sharing/suspects.h"

enum {
    /* With fewer sightings, bytes may look like one thread's own by chance. */
    OWNERSHIP_SIGHTINGS = 3,
    /* Bytes are a thread's own affair if the traffic beside them is this many times that on them;
     * the two ends of a ring, which read each other's index now and then, are. */
    BESIDE_OVER_SHARED = 4,
    /* A thread that must fetch the line for shared bytes gets its private ones for free, so these
     * count only if the traffic beside them is this many times that on the shared ones. */
    BESIDE_OVER_CARRIED = 2,
    /* A cache-line transfer stalls both sides, so one side cannot lose more than this many times
     * the other.
     */
    LOSS_RATIO_MAX = 10,
    /* A thread with more rivals than this is compared with all threads, to bound the work. */
    RIVALS_MAX = 32,
    UNKNOWN_SIZE_MAX = 8,
};
/* Under this part of an even share of some bytes' accesses, a thread hardly uses them. */
static const double SLIGHT_USE = 0.25;
/* The part of a thread's watched accesses that must take the line to show steady contention. */
static const double STEADY_TRANSFERS = 0.25;

/* Accesses to one byte, as parts of all that were seen on the line. */
struct byte_use {
    double reads, writes;
    uint64_t sightings, hitm;
};

struct tallied {
    struct byte_use *bytes;
    double activity, share;
    double reads, writes; /* samples */
    uint64_t threads, sightings, hitm, touches, transfers, plain_stores;
    bool is_late;
};

/* One owner's actors. */
struct visitor {
    struct actor *from, *to;
};

struct line {
    struct suspect *suspect;
    const struct profile *profile;
    uint32_t size;
    bool writes_seen;
    struct tallied whole, group;
    struct tallied own;        /* the thread being judged */
    const struct tallied *all; /* that thread and those that ran while it did: `whole` or `group` */
};

/* What the other threads do that conflicts with one thread, at the busiest byte of each sort. */
struct pressure {
    double shared; /* on bytes that it uses too */
    double beside; /* on bytes that it does not */
    double beside_certain;
};

static bool hitm_is_loose(const struct line *line) {
    return line->profile->run.abilities & RUN_HITM_IS_LOOSE;
}

/* Where only loads are sampled, those that found the line modified stand in for the writes. */
static bool writes(const struct line *line, const struct actor *actor) {
    return actor->access & ACCESS_WRITE ||
           (!line->writes_seen && actor->hitm && !hitm_is_loose(line));
}

static void tallied_clear(const struct line *line, struct tallied *sum) {
    *sum = (struct tallied){.bytes = memset(sum->bytes, 0, line->size * sizeof *sum->bytes)};
}

static void tallied_add(const struct line *line, struct tallied *sum, struct visitor visitor) {
    sum->threads++;
    for (const struct actor *actor = visitor.from; actor < visitor.to; actor++) {
        double part = actor_activity(line->suspect, actor);
        bool writer = writes(line, actor);
        for (uint32_t at = actor->offset; at < actor->offset + actor->size; at++) {
            *(writer ? &sum->bytes[at].writes : &sum->bytes[at].reads) += part;
            sum->bytes[at].sightings += actor->samples + actor->touches;
            sum->bytes[at].hitm += actor->hitm;
        }
        *(writer ? &sum->writes : &sum->reads) += actor->samples;
        sum->activity += part;
        sum->share += actor->share;
        sum->sightings += actor->samples + actor->touches;
        sum->hitm += actor->hitm;
        sum->touches += actor->touches;
        sum->transfers += actor->transfers;
        sum->is_late |= actor->is_late;
        if (actor->access == ACCESS_WRITE)
            sum->plain_stores += actor->touches;
    }
}

/* A size that hardware did not give reaches to the next access seen, at most. */
static void settle_sizes(const struct line *line) {
    g_autofree bool *starts = NULL;
    LIST_EACH(actor, line->suspect->actors) {
        if (actor->size)
            continue;
        if (!starts) {
            starts = g_new0(bool, line->size);
            LIST_EACH(other, line->suspect->actors) {
                starts[other->offset] = true;
            }
        }
        do
            actor->size++;
        while ((actor->offset + actor->size) % UNKNOWN_SIZE_MAX &&
               actor->offset + actor->size < line->size && !starts[actor->offset + actor->size]);
    }
}

/* The other threads' accesses to a byte that would take the line from this one. */
static double conflict_at(const struct line *line, uint32_t at, bool as_writer) {
    const struct byte_use *all = &line->all->bytes[at], *own = &line->own.bytes[at];
    if (all->sightings == own->sightings)
        return 0;
    return all->writes - own->writes + (as_writer ? all->reads - own->reads : 0);
}

static struct pressure pressure_on_thread(const struct line *line, bool writer) {
    struct pressure pressure = {0};
    for (uint32_t at = 0; at < line->size; at++) {
        const struct byte_use *all = &line->all->bytes[at], *own = &line->own.bytes[at];
        if (all->sightings == own->sightings)
            continue;
        double total = all->reads + all->writes;
        bool uses = (own->reads + own->writes) * line->all->threads >= SLIGHT_USE * total;
        if (uses && all->writes > 0) {
            pressure.shared = MAX(pressure.shared, conflict_at(line, at, own->writes > 0));
            continue;
        }
        double conflict = conflict_at(line, at, writer);
        pressure.beside = MAX(pressure.beside, conflict);
        if (!uses && line->own.sightings * total / line->all->activity >= OWNERSHIP_SIGHTINGS)
            pressure.beside_certain = MAX(pressure.beside_certain, conflict);
    }
    return pressure;
}

/* How much of the time that a thread spent on the line is due to the others. An atomic operation
 * is slow without them too, and a burst overstates a rare visitor, as it slows the busy thread. */
static double contended_part(const struct line *line) {
    const struct tallied *all = &line->whole, *own = &line->own;
    /* IBS samples stores as often as loads, and each costs a thread one transfer at most. */
    if (all->hitm && hitm_is_loose(line))
        return MIN(1, all->writes * (double)all->threads / (double)all->hitm);
    if (line->profile->run.source == SOURCE_SIM || line->suspect->signs.hitm)
        return 1;
    /* A plain store retires without waiting, so samples may not show that side at all. */
    if (!own->is_late && all->plain_stores > own->plain_stores &&
        own->transfers > STEADY_TRANSFERS * own->touches)
        return 1;
    return own->share > 0 ? MIN(1, LOSS_RATIO_MAX * (all->share - own->share) / own->share) : 0;
}

/* A lock has constant parts too, but they cannot be moved away from the rest of it. */
static bool is_read_only(const struct line *line, const struct actor *actor) {
    const struct attribution *attribution = actor->attribution;
    const struct field *field = attribution->fields.count
                                    ? &line->profile->fields.items[attribution->fields.items[0]]
                                    : NULL;
    if (field && field->is_lock)
        return false;
    for (uint32_t at = actor->offset; at < actor->offset + actor->size; at++) {
        if (line->all->bytes[at].writes > 0)
            return false;
    }
    return true;
}

/* Returns whether it is certain that the actor suffers false sharing. */
static bool judge_actor(const struct line *line, struct actor *actor, struct pressure pressure) {
    double overlap = 0;
    for (uint32_t at = actor->offset; at < actor->offset + actor->size; at++)
        overlap = MAX(overlap, conflict_at(line, at, line->own.bytes[at].writes > 0));
    const struct byte_use *all = &line->all->bytes[actor->offset];
    const struct byte_use *own = &line->own.bytes[actor->offset];
    /* Bytes do not come free if they are where the thread finds the line gone. */
    bool takes_line = own->hitm >= OWNERSHIP_SIGHTINGS && 2 * own->hitm > line->own.hitm;
    double beside = pressure.shared > 0 ? pressure.beside_certain : pressure.beside;
    bool falsely;
    if (is_read_only(line, actor))
        falsely = pressure.shared + pressure.beside > 0;
    else if (overlap > 0)
        falsely = beside > MAX(BESIDE_OVER_SHARED * overlap, BESIDE_OVER_CARRIED * pressure.shared);
    else
        falsely = takes_line || beside > BESIDE_OVER_CARRIED * pressure.shared;

    bool undisturbed = !falsely && overlap == 0 && pressure.shared == 0;
    actor->cost[falsely ? SHARING_FALSE : SHARING_TRUE] =
        undisturbed ? 0 : actor->share * contended_part(line);
    /* A rare look at bytes that are another thread's own makes no one an accessor. */
    bool slight =
        (own->reads + own->writes) * line->all->threads < SLIGHT_USE * (all->reads + all->writes);
    actor->accessor_to[SHARING_FALSE] = falsely && !slight;
    actor->accessor_to[SHARING_TRUE] =
        !falsely && overlap > 0 && !(slight && beside > pressure.shared);
    return actor->accessor_to[SHARING_FALSE] && own->sightings >= OWNERSHIP_SIGHTINGS;
}

/* Where no bytes are clearly one thread's own, the cost goes with the line's true sharing, if any.
 */
static void drop_false_accessors(struct suspect *suspect) {
    LIST_EACH(actor, suspect->actors) {
        actor->accessor_to[SHARING_FALSE] = false;
        actor->cost[SHARING_TRUE] += actor->cost[SHARING_FALSE];
        actor->cost[SHARING_FALSE] = 0;
    }
}

static bool has_other_writer(const struct line *line, const struct actor *actor) {
    int64_t own, theirs;
    LIST_EACH(other, line->suspect->actors) {
        if (other->tid != actor->tid && writes(line, other) && actor_object(other, &theirs) &&
            actor_object(actor, &own) && own == theirs &&
            actor_field(line->profile, other) == actor_field(line->profile, actor))
            return true;
    }
    return false;
}

/* Whether all that seems falsely shared is one lock, and the data in its struct that it guards. */
static bool is_within_a_lock(const struct line *line) {
    const struct field *lock = NULL;
    int64_t first = INT64_MIN, start;
    LIST_EACH(actor, line->suspect->actors) {
        if (!actor->accessor_to[SHARING_FALSE])
            continue;
        if (actor->task || !actor_object(actor, &start) || (first != INT64_MIN && start != first) ||
            (actor_field(line->profile, actor)->is_lock && lock &&
             lock != actor_field(line->profile, actor)) ||
            !has_other_writer(line, actor))
            return false;
        first = start;
        lock =
            actor_field(line->profile, actor)->is_lock ? actor_field(line->profile, actor) : lock;
    }
    return lock;
}

/* Victims need their writers named, even those whose own cost comes from true sharing. */
static void add_missing_writers(const struct line *line) {
    const struct actor *first = NULL;
    bool has_writer = false, has_two_threads = false;
    LIST_EACH(actor, line->suspect->actors) {
        if (!actor->accessor_to[SHARING_FALSE])
            continue;
        first = first ? first : actor;
        has_writer |= writes(line, actor);
        has_two_threads |= actor_owner(actor) != actor_owner(first);
    }
    LIST_EACH(actor, line->suspect->actors) {
        actor->accessor_to[SHARING_FALSE] |=
            !(has_writer && has_two_threads) && writes(line, actor);
    }
}

static GArray *visitors_of(const struct suspect *suspect) {
    GArray *visitors = g_array_new(false, false, sizeof(struct visitor));
    LIST_EACH(actor, suspect->actors) {
        struct visitor fresh = {actor, actor};
        if (actor == suspect->actors.items || actor_owner(actor) != actor_owner(actor - 1))
            g_array_append_val(visitors, fresh);
        g_array_index(visitors, struct visitor, visitors->len - 1).to++;
    }
    return visitors;
}

/* Sets line->all for a visitor. They are taken oldest first, and `older` keeps the ones before it
 * that may still be running. */
static void tallied_rivals(struct line *line, GArray *visitors, size_t index, GArray *older) {
    struct visitor own = g_array_index(visitors, struct visitor, index), rivals[RIVALS_MAX];
    size_t count = 0;
    for (size_t i = older->len; i > 0 && count < RIVALS_MAX; i--) {
        rivals[count] = g_array_index(older, struct visitor, i - 1);
        if (lifetimes_overlap(rivals[count].from->lifetime, own.from->lifetime))
            count++;
        else
            g_array_remove_index_fast(older, i - 1);
    }
    g_array_append_val(older, own);
    for (size_t i = index + 1; i < visitors->len && count < RIVALS_MAX; i++, count++) {
        rivals[count] = g_array_index(visitors, struct visitor, i);
        if (!lifetimes_overlap(rivals[count].from->lifetime, own.from->lifetime))
            break;
    }

    line->all = &line->whole;
    if (count == RIVALS_MAX || count + 1 == visitors->len)
        return;
    line->all = &line->group;
    tallied_clear(line, &line->group);
    tallied_add(line, &line->group, own);
    for (size_t i = 0; i < count; i++)
        tallied_add(line, &line->group, rivals[i]);
}

/* Returns whether it is certain that the thread suffers false sharing. */
static bool judge_visitor(const struct line *line, struct visitor visitor) {
    bool writer = false, certain = false;
    for (const struct actor *actor = visitor.from; actor < visitor.to; actor++)
        writer |= writes(line, actor);
    struct pressure pressure = pressure_on_thread(line, writer);
    for (struct actor *actor = visitor.from; actor < visitor.to; actor++)
        certain |= judge_actor(line, actor, pressure);
    return certain;
}

/* Of the ordered pairs of the line's samples, those that begin with this thread's and conflict. */
static double conflicting_pairs(const struct line *line) {
    double other_writes = line->whole.writes - line->own.writes;
    double other_reads = line->whole.reads - line->own.reads;
    double pairs = line->own.reads * other_writes + line->own.writes * (other_writes + other_reads);
    /* Of many threads in succession, only those that ran together could have met. */
    double together = (double)(line->all->threads - 1) / line->all->threads;
    return pairs * together * line->whole.threads / MAX(line->whole.threads - 1, 1);
}

void line_judge(struct suspect *suspect, const struct profile *profile) {
    uint32_t size = profile->run.geometry.line_size;
    g_autofree struct byte_use *bytes = g_new0(struct byte_use, 3 * size);
    struct line line = {suspect,
                        profile,
                        size,
                        .whole.bytes = bytes,
                        .group.bytes = bytes + size,
                        .own.bytes = bytes + 2 * size};
    g_autoptr(GArray) visitors = visitors_of(suspect);
    g_autoptr(GArray) older = g_array_new(false, false, sizeof(struct visitor));
    LIST_EACH(actor, suspect->actors) {
        line.writes_seen |= actor->access & ACCESS_WRITE;
    }
    settle_sizes(&line);
    ARRAY_EACH(const struct visitor, visitor, visitors) {
        tallied_add(&line, &line.whole, *visitor);
    }

    bool certain = false;
    double pairs = 0, samples = MAX(suspect->samples, 1);
    for (size_t i = 0; i < visitors->len; i++) {
        struct visitor visitor = g_array_index(visitors, struct visitor, i);
        tallied_clear(&line, &line.own);
        tallied_add(&line, &line.own, visitor);
        tallied_rivals(&line, visitors, i, older);
        certain |= judge_visitor(&line, visitor);
        pairs += conflicting_pairs(&line);
    }
    if (certain && !is_within_a_lock(&line))
        add_missing_writers(&line);
    else
        drop_false_accessors(suspect);
    suspect->signs.expected_meetings = suspect->close_pairs * pairs / (samples * samples);
}
