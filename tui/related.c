#include "tui/related.h"

static int32_t first_type(const struct profile *profile, const int32_t *fields, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (profile->fields.items[fields[i]].type != NONE)
            return profile->fields.items[fields[i]].type;
    return NONE;
}

int32_t related_type(const struct profile *profile, struct place place) {
    switch (place.kind) {
    case PLACE_TYPE:
    case PLACE_MEMBER:
        return place.index;
    case PLACE_FIELD:
        return profile->fields.items[place.index].type;
    case PLACE_ADVICE:
        return profile->advice.items[place.index].change.type;
    case PLACE_VERDICT:
        return profile->verdicts.items[place.index].type;
    case PLACE_LOOP:
        LIST_EACH(stream, profile->loops.items[place.index].streams) {
            if (stream->type != NONE)
                return stream->type;
        }
        return NONE;
    case PLACE_SHARING:
        return first_type(profile, profile->sharing.items[place.index].fields.items,
                          profile->sharing.items[place.index].fields.count);
    case PLACE_SUSPECT:
        return first_type(profile, profile->suspects.items[place.index].fields.items,
                          profile->suspects.items[place.index].fields.count);
    default:
        return NONE;
    }
}

static bool has_index(const int32_t *indices, size_t count, int32_t index) {
    for (size_t i = 0; i < count; i++)
        if (indices[i] == index)
            return true;
    return false;
}

static bool is_about(const struct advice *advice, struct place place) {
    switch (place.kind) {
    case PLACE_SHARING:
        return advice->change.sharing == place.index;
    case PLACE_LOOP:
        return has_index(advice->change.loops.items, advice->change.loops.count, place.index);
    case PLACE_FIELD:
        return has_index(advice->change.fields.items, advice->change.fields.count, place.index);
    default:
        return false;
    }
}

int32_t related_advice(const struct profile *profile, struct place place) {
    if (place.kind == PLACE_ADVICE)
        return place.index;
    LIST_EACH(advice, profile->advice) {
        if (is_about(advice, place))
            return advice - profile->advice.items;
    }
    int32_t type = related_type(profile, place);
    LIST_EACH(advice, profile->advice) {
        if (type != NONE && advice->change.type == type)
            return advice - profile->advice.items;
    }
    return NONE;
}

static bool has_field(const struct profile *profile, const struct site_part *part,
                      struct place place) {
    const struct field *field = part->field == NONE ? NULL : &profile->fields.items[part->field];
    switch (place.kind) {
    case PLACE_FIELD:
        return part->field == place.index;
    case PLACE_TYPE:
    case PLACE_MEMBER:
        return field && field->type == place.index &&
               (place.kind == PLACE_TYPE || field->member == place.member);
    case PLACE_SHARING:
        return has_index(profile->sharing.items[place.index].fields.items,
                         profile->sharing.items[place.index].fields.count, part->field);
    case PLACE_ADVICE:
        return has_index(profile->advice.items[place.index].change.fields.items,
                         profile->advice.items[place.index].change.fields.count, part->field);
    default:
        return place.kind == PLACE_UNNAMED && !field;
    }
}

int32_t related_site(const struct profile *profile, struct place place) {
    LIST_EACH(site, profile->sites) {
        bool fits =
            place.kind == PLACE_LOOP ? site->loop == place.index
            : place.kind == PLACE_FUNCTION
                ? g_str_equal(site->function, profile->stack_frames.items[place.index].function)
                : false;
        LIST_EACH(part, site->parts)
            fits |= has_field(profile, part, place);
        if (fits && site->source.line)
            return (int32_t)(site - profile->sites.items);
    }
    return NONE;
}

/* What stays the same about a place while its rank changes. A NULL name is past the list's end. */
struct identity {
    const char *name;
    uint64_t number;
};

#define IDENTITY(list, name, number)                                                               \
    ({                                                                                             \
        __typeof__(*(list).items) *it = index < (list).count ? &(list).items[index] : NULL;        \
        it ? (struct identity){name, number} : (struct identity){0};                               \
    })

static struct identity identity_of(const struct profile *profile, enum place_kind kind,
                                   size_t index) {
    switch (kind) {
    case PLACE_TYPE:
    case PLACE_MEMBER:
        return IDENTITY(profile->types, it->name, it->members.count);
    case PLACE_FIELD:
        return IDENTITY(profile->fields, it->name, 0);
    case PLACE_LOOP:
        return IDENTITY(profile->loops, it->function, it->source.line);
    case PLACE_SHARING:
        return IDENTITY(profile->sharing, "", it->line + it->kind);
    case PLACE_SUSPECT:
        return IDENTITY(profile->suspects, "", it->line + it->acquittal);
    case PLACE_ADVICE:
        return IDENTITY(profile->advice, it->change.target, it->change.kind);
    case PLACE_VERDICT:
        return IDENTITY(profile->verdicts, it->target, 0);
    case PLACE_FUNCTION:
        return IDENTITY(profile->stack_frames, it->function, 0);
    case PLACE_SITE:
        return IDENTITY(profile->sites, it->source.file, it->source.line);
    case PLACE_SLICE:
        return IDENTITY(profile->timeline, "", (uint64_t)(it->from * 1e3));
    case PLACE_SLOW_FRAME:
        return IDENTITY(profile->frames.slowest, "", (uint64_t)(it->from * 1e6));
    default:
        return (struct identity){index ? NULL : "", 0};
    }
}

struct place related_in_later(const struct profile *earlier, const struct profile *later,
                              struct place place) {
    struct identity wanted = identity_of(earlier, place.kind, place.index), found;
    for (place.index = 0; (found = identity_of(later, place.kind, place.index)).name; place.index++)
        if (found.number == wanted.number && g_strcmp0(found.name, wanted.name) == 0)
            return place;
    return place_at(PLACE_NONE, 0);
}
