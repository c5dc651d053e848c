/* Says what the two sides of a falsely shared line are to each other. */
#include "analyzer/sharing/suspects.h"

/* glibc's malloc puts a size word before each block, and rounds up. */
enum { MALLOC_HEADER = 8, MALLOC_STEP = 16, MALLOC_LEAST = 32 };

/* The struct or variable that an actor's bytes belong to. */
struct object {
    const struct field *field;
    int64_t start; /* from the line's first byte */
    uint64_t size;
    bool placed, global;
};

static struct object object_of(const struct actor *actor, const struct profile *profile) {
    const struct attribution *attribution = actor->attribution;
    const struct field *field = &profile->fields.items[attribution->fields.items[0]];
    bool member = field->kind == FIELD_MEMBER && field->type != NONE;
    return (struct object){
        .field = field,
        .start = (int64_t)(actor->offset - attribution->offset),
        .size = member ? profile->types.items[field->type].size : field->size,
        .placed = attribution->offset_known && member && !field->element_size,
        .global = attribution->in_global,
    };
}

static bool is_malloc_spacing(uint64_t size, uint64_t distance) {
    uint64_t chunk = (size + MALLOC_HEADER + MALLOC_STEP - 1) / MALLOC_STEP * MALLOC_STEP;
    return distance % MAX(chunk, MALLOC_LEAST) == 0;
}

static enum neighbours of_one_type(struct object a, struct object b) {
    if (a.start == b.start)
        return NEIGHBOURS_FIELDS;
    uint64_t distance =
        a.start > b.start ? (uint64_t)a.start - b.start : (uint64_t)b.start - a.start;
    bool in_step = a.size && distance % a.size == 0;
    if (in_step && (a.global || !is_malloc_spacing(a.size, distance)))
        return NEIGHBOURS_ELEMENTS;
    return a.global ? NEIGHBOURS_GLOBALS : NEIGHBOURS_ALLOCATIONS;
}

static enum neighbours relate(struct object a, struct object b) {
    if (a.field == b.field && a.field->element_size)
        return NEIGHBOURS_ELEMENTS;
    bool members = a.field->kind == FIELD_MEMBER && b.field->kind == FIELD_MEMBER;
    if (members && a.field->type == b.field->type) {
        if (a.placed && b.placed)
            return of_one_type(a, b);
        return a.field == b.field ? NEIGHBOURS_ELEMENTS : NEIGHBOURS_FIELDS;
    }
    /* One struct is a member or a base of the other. */
    if (a.placed && b.placed &&
        ((uint64_t)a.start - b.start < b.size || (uint64_t)b.start - a.start < a.size))
        return NEIGHBOURS_FIELDS;
    if (a.global && b.global)
        return NEIGHBOURS_GLOBALS;
    return NEIGHBOURS_ALLOCATIONS;
}

/* The busiest named party, of another thread and other bytes than `apart_from` if that is given. */
static const struct actor *busiest(const struct suspect *suspect, const struct actor *apart_from) {
    const struct actor *best = NULL;
    LIST_EACH(actor, suspect->actors) {
        if (!actor->party_to[SHARING_FALSE] || !actor->attribution->fields.count)
            continue;
        if (apart_from && (actor->tid == apart_from->tid || actor->offset == apart_from->offset ||
                           !lifetimes_overlap(actor->lifetime, apart_from->lifetime)))
            continue;
        if (!best || actor->samples + actor->touches > best->samples + best->touches)
            best = actor;
    }
    return best;
}

enum neighbours line_neighbours(const struct suspect *suspect, const struct profile *profile) {
    const struct actor *one = busiest(suspect, NULL);
    const struct actor *other = one ? busiest(suspect, one) : NULL;
    return other ? relate(object_of(one, profile), object_of(other, profile)) : NEIGHBOURS_UNKNOWN;
}
