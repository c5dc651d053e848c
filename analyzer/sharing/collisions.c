/* A thread that picks any shard must fetch it from whoever had it last, padded or not. But if it
 * works there in several steps, as with a lock, a thread at a neighbouring shard takes the line
 * away in between. That part of the cost grows with the chance that both are on the line at once.
 */
#include "analyzer/sharing/suspects.h"

enum { ELEMENTS_MAX = 64 };

struct element {
    int64_t start;
    const struct actor *writer;
    bool has_steps;
};

static struct element *element_of(struct element *elements, size_t *count,
                                  const struct actor *actor) {
    int64_t start;
    if (!actor->accessor_to[SHARING_TRUE] || !actor_object(actor, &start))
        return NULL;
    for (size_t i = 0; i < *count; i++)
        if (elements[i].start == start)
            return &elements[i];
    if (*count == ELEMENTS_MAX)
        return NULL;
    elements[*count] = (struct element){.start = start};
    return &elements[(*count)++];
}

/* Lock and data may be named in different structs, but elements are of one kind. */
static bool are_alike(const struct field *a, const struct field *b) {
    return a == b || (a->kind == FIELD_MEMBER && a->type != NONE && a->type == b->type);
}

/* For a thread on the line, how many others are on it too. */
static double company_of(const struct suspect *suspect, const struct profile *profile) {
    if (profile->run.source != SOURCE_SIM)
        return (double)suspect->signs.meetings / (double)MAX(suspect->samples, 1);
    double share = 0;
    unsigned others = 0;
    LIST_EACH(actor, suspect->actors) {
        share += actor->share;
        others += actor != suspect->actors.items && actor->tid != actor[-1].tid;
    }
    return MIN(1, run_share(profile, share) * others);
}

void line_find_collisions(struct suspect *suspect, const struct profile *profile) {
    struct element elements[ELEMENTS_MAX];
    size_t count = 0, alike = 0;
    const struct actor *lead = NULL;
    LIST_EACH(actor, suspect->actors) {
        struct element *element =
            actor->access & ACCESS_WRITE ? element_of(elements, &count, actor) : NULL;
        if (actor->accessor_to[SHARING_FALSE] && actor->access & ACCESS_WRITE)
            return;
        if (!element)
            continue;
        element->has_steps |= actor_field(profile, actor)->is_lock ||
                              (element->writer && element->writer->tid == actor->tid &&
                               element->writer->attribution != actor->attribution);
        element->writer = actor;
        lead = !lead || actor->share > lead->share ? actor : lead;
    }
    for (size_t i = 0; i < count; i++) {
        elements[i].has_steps &=
            are_alike(actor_field(profile, lead), actor_field(profile, elements[i].writer));
        alike += elements[i].has_steps;
    }
    if (alike < 2 || suspect->ownership != OWNED_BY_THREADS)
        return;
    /* Each collision costs both threads a further transfer. */
    double further = 2 * company_of(suspect, profile) * (1 - 1 / (double)alike);
    suspect->ownership = OWNED_BY_NONE;
    LIST_EACH(actor, suspect->actors) {
        const struct element *element = element_of(elements, &count, actor);
        /* What is only read comes along with its element. */
        actor->accessor_to[SHARING_FALSE] = element && element->has_steps;
        actor->cost[SHARING_TRUE] += actor->cost[SHARING_FALSE];
        actor->cost[SHARING_FALSE] = actor->accessor_to[SHARING_FALSE]
                                         ? actor->cost[SHARING_TRUE] * further / (1 + further)
                                         : 0;
        actor->cost[SHARING_TRUE] -= actor->cost[SHARING_FALSE];
        actor->task = actor->accessor_to[SHARING_FALSE] ? element - elements + 1 : 0;
    }
}
