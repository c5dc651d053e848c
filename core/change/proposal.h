/* Other layouts for a type: laid out as the compiler would, scored against the profile, and written
 * as code. A proposal is a new value; the type and the profile never change. */
#pragma once
#include "core/profile/profile.h"

/* What is wanted for one member. */
struct slot {
    int32_t member;
    uint32_t part;  /* which struct it goes to; parts are taken in rising order */
    uint32_t align; /* a power of two to align it to, or 0 */
};

/* False for what the language places itself: bases, the vtable pointer and a flexible array. */
bool member_can_move(const struct member *member);
/* The member that holds this byte, or NONE for padding. */
int32_t member_at(const struct type *type, uint64_t offset);
/* Whether it ends in a flexible array, so that its objects are larger than it is. */
bool type_is_open_ended(const struct type *type);
/* Bytes of the type that no member uses. */
uint64_t type_padding(const struct type *type);

/* `slots` has each member once, in the order wanted. Members that cannot move stay in the first
 * struct, where the language puts them. `align` is for the first struct as a whole, or 0.
 * Go cannot align. There it asks for padding, before a member or at the end, that keeps the two
 * sides out of one block of that size wherever the struct starts. */
struct proposal *proposal_new(const struct type *type, const struct slot *slots, uint32_t align);
/* The type as it is, to compare others with. */
struct proposal *proposal_of_type(const struct type *type);
/* Only for those two: the one in a piece of advice belongs to its profile. */
void proposal_free(struct proposal *proposal);
DEFINE_SCOPED(proposal, proposal_free)

/* The slots that give this proposal, as a start for editing it. The caller frees them. */
struct slot *proposal_slots(const struct proposal *proposal);
/* Where a member went. `part` may be NULL. */
const struct placement *proposal_find(const struct proposal *proposal, int32_t member,
                                      size_t *part);
/* The alignment that the source must now ask for on the first struct as a whole, or 0. */
uint32_t proposal_added_align(const struct proposal *proposal, const struct type *type);
/* Whether they put each member in the same place, in structs of the same size and alignment. */
bool proposal_equal(const struct proposal *a, const struct proposal *b);
/* Of all its structs together. */
uint64_t proposal_size(const struct proposal *proposal);

/* What a loop's accesses to one array would fetch. */
struct traffic {
    double lines;    /* for each element visited; under 1 where neighbours share a line */
    double resident; /* bytes of cache that each element would take up */
    uint32_t arrays; /* how many of the proposal's structs it touches */
};

/* `stream` is one whose elements are of `type`. */
struct traffic proposal_traffic(const struct proposal *proposal, const struct type *type,
                                const struct stream *stream, uint32_t line_size);
/* Whether a finding would be gone if profile->types.items[type] were laid out this way. */
bool proposal_fixes(const struct proposal *proposal, const struct profile *profile, int32_t type,
                    const struct sharing *sharing);

/* The declarations, in the type's language. The caller frees them. */
char *proposal_code(const struct proposal *proposal, const struct type *type);
/* An advice's code for a person to read: whole lines, and a few hundred at most. The caller frees
 * it. */
char *advice_code_abridged(const struct profile *profile, const struct advice *advice);
/* A name as an identifier, without scope or template arguments. The caller frees it. */
char *identifier_from(const char *name);
/* The alignment that packing limits the type's members to, or 0 if it is not packed. */
uint32_t type_packing(const struct type *type);
