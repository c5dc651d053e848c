/* Sorts each type's members into hot, warm and cold. The first load from a line takes the blame for
 * the whole line, so a member is as hot as the loops that use it, sampled there or not. */
#pragma once
#include "core/profile/profile.h"

enum heat { HEAT_COLD, HEAT_WARM, HEAT_HOT };

/* A member's share, in two parts. Only its own bytes make it hot. */
struct member_cost {
    double own;
    double behind; /* of the memory that it leads to */
};

struct heat_map;

struct heat_map *heat_map_new(const struct profile *profile);
void heat_map_free(struct heat_map *map);
DEFINE_SCOPED(heat_map, heat_map_free)

enum heat heat_of(const struct heat_map *map, int32_t type, int32_t member);
struct member_cost heat_cost_of(const struct heat_map *map, int32_t type, int32_t member);
/* "cold", "warm" or "hot". */
const char *heat_name(enum heat heat);
