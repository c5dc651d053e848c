/* What the files that describe one loop share. */
#pragma once
#include "analyzer/tables/footprint.h"
#include "analyzer/tables/tables.h"

/* A loop without the loops inside it, or a function without its loops. */
struct region {
    struct routine *routine;
    int32_t loop; /* or NONE */
    double weight;
    GPtrArray *entries;
};

struct loop_access {
    int32_t instruction;
    const struct label *label;
    struct affine element; /* the address of the struct or scalar that it touches */
};

/* Accesses that move together, on their way to being a stream. */
struct group {
    const struct data_type *object; /* NULL for scalars */
    const struct name *name;        /* of its first access */
    uint64_t element_size;
    GArray *accesses;
    GPtrArray *entries;
    struct cost cost;
    bool steps; /* by the same amount every iteration */
    struct affine step;
};

/* A GArray of struct group, costliest first, which frees them. */
GArray *groups_find(const struct tables *tables, const struct region *region);
/* The group that has this instruction, or NULL. */
const struct group *groups_owner(GArray *groups, int32_t instruction, const struct label **label);

static inline const struct loop_access *group_first(const struct group *group) {
    return &g_array_index(group->accesses, struct loop_access, 0);
}

/* Fills order, stride, outer_stride and via, as far as the code tells. */
void order_find(struct tables *tables, const struct region *region, GArray *groups,
                const struct group *group, struct stream *stream);
/* Fills what the sampled addresses tell, once the uses and the order are known. Returns how many
 * threads were seen. */
uint32_t extent_find(const struct tables *tables, const struct group *group, struct stream *stream);
/* Fills the facts about its instructions, and its share of the run. */
void body_describe(const struct tables *tables, const struct region *region, struct loop *loop);
