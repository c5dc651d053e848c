/* Says what the two sides of a falsely shared line are to each other. */
#include "analyzer/sharing/suspects.h"

/* glibc's malloc puts a size word before each block, and rounds up. */
enum { MALLOC_HEADER = 8, MALLOC_STEP = 16, MALLOC_MIN = 32 };

/* The struct or variable that an actor's bytes belong to. */
struct object {
    const struct field *field;
    int64_t start, at; /* of the object and of the access, from the line's first byte */
    uint64_t size;
    bool placed, global;
};

static struct object object_of(const struct actor *actor, const struct profile *profile) {
    const struct attribution *attribution = actor->attribution;
    const struct field *field = actor_field(profile, actor);
    bool member = field->kind == FIELD_MEMBER && field->type != NONE;
    return (struct object){
        .field = field,
        .start = (int64_t)(actor->offset - attribution->offset),
        .at = (int64_t)actor->offset,
        .size = member ? profile->types.items[field->type].size : field->size,
        .placed = attribution->offset_known && member && !field->element_size,
        .global = attribution->in_global,
    };
}

static bool could_be_blocks(struct object a, uint64_t distance) {
    uint64_t chunk = (a.size + MALLOC_HEADER + MALLOC_STEP - 1) / MALLOC_STEP * MALLOC_STEP;
    return !a.global && a.start % MALLOC_STEP == 0 && distance % MAX(chunk, MALLOC_MIN) == 0;
}

static enum neighbours of_one_type(struct object a, struct object b) {
    uint64_t distance =
        a.start > b.start ? (uint64_t)a.start - b.start : (uint64_t)b.start - a.start;
    /* Two objects cannot overlap: one instruction reached two members of the same. */
    if (!distance || distance < a.size)
        return NEIGHBOURS_FIELDS;
    if (a.size && distance % a.size == 0 && !could_be_blocks(a, distance))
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
        if (field_is_any_member(a.field) || field_is_any_member(b.field))
            return (uint64_t)llabs(a.at - b.at) >= a.size ? NEIGHBOURS_ELEMENTS
                                                          : NEIGHBOURS_UNKNOWN;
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

static bool is_named_accessor(const struct actor *actor) {
    return actor->accessor_to[SHARING_FALSE] && actor->attribution->fields.count;
}

static bool are_rivals(const struct actor *a, const struct actor *b) {
    return actor_owner(a) != actor_owner(b) && a->offset != b->offset &&
           lifetimes_overlap(a->lifetime, b->lifetime);
}

/* The busiest named accessor; of the rivals of `rival_of`, if that is given. */
static const struct actor *busiest(const struct suspect *suspect, const struct actor *rival_of) {
    const struct actor *best = NULL;
    LIST_EACH(actor, suspect->actors) {
        if (!is_named_accessor(actor) || (rival_of && !are_rivals(actor, rival_of)))
            continue;
        if (!best || actor->samples + actor->touches > best->samples + best->touches)
            best = actor;
    }
    return best;
}

/* With names on one side only, the other side may still be seen to lie in the same struct. */
static enum neighbours of_unnamed_rivals(const struct suspect *suspect, const struct actor *named,
                                         struct object object) {
    LIST_EACH(actor, suspect->actors) {
        if (actor->accessor_to[SHARING_FALSE] && are_rivals(actor, named) && object.placed &&
            (uint64_t)(actor->offset - object.start) < object.size)
            return NEIGHBOURS_FIELDS;
    }
    return NEIGHBOURS_UNKNOWN;
}

/* Two elements can lie as far apart as two blocks would, but a third gives the array away. */
static bool has_element_beside(const struct suspect *suspect, struct object object,
                               const struct profile *profile) {
    LIST_EACH(actor, suspect->actors) {
        if (is_named_accessor(actor) &&
            relate(object, object_of(actor, profile)) == NEIGHBOURS_ELEMENTS)
            return true;
    }
    return false;
}

enum neighbours line_neighbours(const struct suspect *suspect, const struct profile *profile) {
    const struct actor *one = busiest(suspect, NULL);
    if (!one)
        return NEIGHBOURS_UNKNOWN;
    struct object object = object_of(one, profile);
    const struct actor *other = busiest(suspect, one);
    if (!other)
        return of_unnamed_rivals(suspect, one, object);
    struct object rival = object_of(other, profile);
    enum neighbours neighbours = relate(object, rival);
    bool alike = object.placed && rival.placed && object.field->type == rival.field->type;
    if ((neighbours == NEIGHBOURS_UNKNOWN || (neighbours == NEIGHBOURS_ALLOCATIONS && alike)) &&
        has_element_beside(suspect, object, profile))
        return NEIGHBOURS_ELEMENTS;
    return neighbours;
}
