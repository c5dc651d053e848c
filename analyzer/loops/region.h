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
    double others_cost; /* at its instructions, where they reached other data */
    uint32_t copies;    /* that were joined to it, and run in the same iteration */

    /* From uses_find: the part of the cost of its elements, here and in the functions that share
     * them, that is its own. */
    double own_part;
    bool has_alternatives; /* copies on two sides of a branch, which never run in one iteration */
    double visited_part;   /* of the iterations, those that its addresses stand for */
    struct footprint footprint; /* from extent_find */
    bool outer_is_known;        /* from order_find: an outer_stride of 0 means just that */
};

/* A GArray of struct group, costliest first, which frees them. */
GArray *groups_find(const struct tables *tables, const struct region *region);
void copies_join(const struct region *region, GArray *groups);
/* The group that has this instruction, or NULL. */
const struct group *groups_owner(GArray *groups, int32_t instruction, const struct label **label);

static inline const struct loop_access *group_first(const struct group *group) {
    return &g_array_index(group->accesses, struct loop_access, 0);
}

/* Fills order, stride, outer_stride, via and outer_via, as far as the code tells. */
void order_find(struct tables *tables, const struct region *region, GArray *groups,
                struct group *group, struct stream *stream);
/* The call that a group's function is usually entered by, with `*element` turned into what it is
 * there. NULL if it does not follow from the arguments. */
const struct code_site *order_in_caller(const struct tables *tables, const struct region *region,
                                        const struct group *group, struct affine *element);
/* Fills the fields that the loop, its callees and its caller use of each element. */
void uses_find(struct tables *tables, const struct region *region, struct group *group,
               struct stream *stream);
/* The part of its loop's iterations, or of its function's calls, that run an instruction; or NAN.
 */
double uses_weight(const struct tables *tables, struct routine *routine, int32_t instruction);
/* Fills what the sampled addresses tell, once the uses and the order are known. Returns how many
 * threads were seen. */
uint32_t extent_find(const struct tables *tables, const struct region *region, struct group *group,
                     struct stream *stream);
/* Fills where the elements live, their alignment, their owner and their real types. */
void residence_find(const struct tables *tables, const struct region *region,
                    const struct group *group, const struct spread *spread, struct stream *stream);
/* The class that most of the entries' objects were found to be, or NULL. */
const struct data_type *residence_usual_class(const struct cost_table *cost_table,
                                              const GPtrArray *entries);
/* Fills the loop's rates and what bounds it, and for the timer the misses of its streams and their
 * fields. `groups` has a pointer to the group of each stream. */
void pace_find(struct tables *tables, const struct region *region, const GPtrArray *groups,
               struct loop *loop);
/* Fills the facts about its instructions, and its share of the run. */
void body_describe(const struct tables *tables, const struct region *region, struct loop *loop);
