/* What the uses of a struct demand of its layout. Each demand is its reason, "file:line: why", or
 * NULL if there is none; all hold for the layout as it is. */
#pragma once
#include "rewrite/clang/uses/origins.h"

enum { MEMBERS_MAX = 2000 };

struct pins {
    const struct target *target;
    const char **glued;  /* by member: it stays right after the one before */
    const char **spaced; /* likewise, and at the same distance */
    const char **stays;  /* by member: it cannot go to another struct */
    const char **before; /* by two members, see pins_order */
    const char *leads;   /* the first member keeps its offset */
    const char *keeps_size, *cannot_grow, *needs_no_padding;
    const char *cannot_split;
    GPtrArray *hazards; /* reasons against any change */

    /* What the search has learnt, for the edits. */
    struct flow *sizes, *offsets, *pointers;
    GPtrArray *entries; /* each untyped pointer that becomes one to the target or a holder */
    GPtrArray *exits;   /* and each cast the other way */
    GPtrArray *strays;  /* calls that allocate by its size, with no entry that leads back to them */
};

/* With no demands, and nothing learnt. */
struct pins *pins_new(const struct target *target);
/* Searches the whole program. */
struct pins *pins_find(const struct target *target);
void pins_free(struct pins *pins);
DEFINE_SCOPED(pins, pins_free)

void pins_add_hazard(struct pins *pins, const char *reason);
/* The two members keep their order. */
void pins_order(struct pins *pins, int32_t a, int32_t b, const char *reason);
const char *pins_order_of(const struct pins *pins, int32_t first, int32_t second);
/* The member stays right after the one before it. */
void pins_join(struct pins *pins, int32_t member, const char *reason);
/* The members up to this one keep their offsets. */
void pins_keep_prefix(struct pins *pins, int32_t last, const char *reason);
/* The members with bytes in [from, to) keep their distances from each other. */
void pins_glue_bytes(struct pins *pins, int64_t from, int64_t to, const char *reason);
/* Likewise, and they keep their offsets, as do all before them. */
void pins_keep_bytes(struct pins *pins, int64_t to, const char *reason);
/* No member passes this one. */
void pins_fence(struct pins *pins, int32_t member, const char *reason);

struct origin_clues pins_clues(const struct pins *pins);
/* Whether one of the call's arguments derives from the target's size. */
bool pins_is_given_size(const struct pins *pins, const struct node *call);
/* Whether the origin may be the memory of a target. */
bool pins_owns(const struct pins *pins, const struct origin *origin);

/* The searches, each in a file of its own. */
void find_measures(struct pins *pins);
void find_byte_uses(struct pins *pins);
void find_stray_allocations(struct pins *pins);
void find_member_ranges(struct pins *pins);
void find_overlays(struct pins *pins);
void find_outside_code(struct pins *pins);
void find_visible_orders(struct pins *pins);

/* Whether a union is seen as one of its other members, which says nothing of the target. */
bool is_other_variant(const struct target *target, const struct ctype *object,
                      const struct ctype *view);
/* Whether the call is posix_memalign, straight into a pointer to the target. */
bool allocates_in_place(const struct target *target, const struct node *call);
/* An object that holds a target, seen as another type. `is_certain` unless it may be another. */
void pin_overlay(struct pins *pins, const struct ctype *object, const struct ctype *view,
                 bool is_certain, const struct node *where);
/* The first `size` bytes of such an object are used by their position. */
void pin_object_bytes(struct pins *pins, const struct ctype *object, int64_t size,
                      const char *reason);
