#include "core/profile/heat.h"

/* Parts of the weight of the type's heaviest member. */
static const double HOT_FROM = 0.25, WARM_FROM = 0.05;
/* Where the cost lies behind a type's pointers, its members are graded against at least this share,
 * so that the stray loads of a pointer do not make it hot. */
static const double SCALE_OF_AN_OWNER = 0.02;

struct weight {
    double of_streams;
    const struct stream *last; /* so that pos.x and pos.y count their stream once */
};

struct heat_map {
    size_t *first; /* by type: where its members start in `heats` */
    enum heat *heats;
    struct member_cost *costs;
};

static void weigh_stream(const struct profile *profile, const struct heat_map *map,
                         const struct stream *stream, struct weight *weights) {
    LIST_EACH(use, stream->uses) {
        const struct field *field = &profile->fields.items[use->field];
        if (field->member == NONE || field->kind == FIELD_BEHIND)
            continue;
        struct weight *weight = &weights[map->first[field->type] + field->member];
        if (weight->last != stream)
            *weight = (struct weight){weight->of_streams + stream->share, stream};
    }
}

static void add_cost(const struct heat_map *map, const struct field *field) {
    if (field->member == NONE)
        return;
    struct member_cost *cost = &map->costs[map->first[field->type] + field->member];
    *(field->kind == FIELD_BEHIND ? &cost->behind : &cost->own) += field->share;
}

static void grade(size_t members, const struct weight *weights, const struct member_cost *costs,
                  enum heat *heats) {
    double heaviest = 0;
    for (size_t i = 0; i < members; i++) {
        heaviest = MAX(heaviest, MAX(weights[i].of_streams, costs[i].own));
        heaviest = MAX(heaviest, MIN(costs[i].behind, SCALE_OF_AN_OWNER));
    }
    for (size_t i = 0; i < members && heaviest > 0; i++) {
        double part = MAX(weights[i].of_streams, costs[i].own) / heaviest;
        heats[i] = part >= HOT_FROM ? HEAT_HOT : part >= WARM_FROM ? HEAT_WARM : HEAT_COLD;
    }
}

struct heat_map *heat_map_new(const struct profile *profile) {
    struct heat_map *map = g_new(struct heat_map, 1);
    map->first = g_new(size_t, profile->types.count + 1);
    size_t members = 0;
    for (size_t i = 0; i < profile->types.count; i++) {
        map->first[i] = members;
        members += profile->types.items[i].members.count;
    }
    map->heats = g_new0(enum heat, members + 1);
    map->costs = g_new0(struct member_cost, members + 1);
    LIST_EACH(field, profile->fields) {
        add_cost(map, field);
    }

    g_autofree struct weight *weights = g_new0(struct weight, members + 1);
    LIST_EACH(loop, profile->loops) {
        LIST_EACH(stream, loop->streams) {
            weigh_stream(profile, map, stream, weights);
        }
    }
    for (size_t i = 0; i < profile->types.count; i++)
        grade(profile->types.items[i].members.count, weights + map->first[i],
              map->costs + map->first[i], map->heats + map->first[i]);
    return map;
}

void heat_map_free(struct heat_map *map) {
    g_free(map->first);
    g_free(map->heats);
    g_free(map->costs);
    g_free(map);
}

enum heat heat_of(const struct heat_map *map, int32_t type, int32_t member) {
    return map->heats[map->first[type] + member];
}

struct member_cost heat_cost_of(const struct heat_map *map, int32_t type, int32_t member) {
    return map->costs[map->first[type] + member];
}

const char *heat_name(enum heat heat) {
    static const char *const names[] = {"cold", "warm", "hot"};
    return names[heat];
}
