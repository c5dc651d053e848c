/* The struct that is to change. Every instance of its template, and each form that macros give it,
 * changes with it. */
#pragma once
#include "core/profile/types.h"
#include "rewrite/clang/tree/tree.h"
#include "rewrite/files/patch.h"

struct target {
    const struct program *program;
    const struct composite *record;
    const struct node *definition;
    const char *name;
    size_t count;        /* of its members */
    GHashTable *holders; /* a cache, by record */
    GHashTable *reachers;
};

struct target *target_new(const struct program *program, const struct composite *record,
                          const char *name);
void target_free(struct target *target);
DEFINE_SCOPED(target, target_free)

/* Finds the profile's type, which is declared in `path`, and checks that libclang lays it out as
 * the debug information does. `fields` gets each of its members' index in the target, or NONE. */
struct target *target_find(const struct program *program, const struct type *type, const char *path,
                           int32_t *fields, GError **error);

bool target_is(const struct target *target, const struct ctype *type);
/* Whether an object of the type is one, or has one within its own bytes. */
bool target_lies_in(const struct target *target, const struct ctype *type);
/* Whether it is a pointer or a reference to such an object. */
bool target_is_pointed_at(const struct target *target, const struct ctype *type);
/* Whether one can be reached from the type at all. */
bool target_is_reachable(const struct target *target, const struct ctype *type);
/* Where the first one lies in such an object, in bytes; NONE if that is not known. */
int64_t target_offset_in(const struct target *target, const struct ctype *type);

/* The member that is, or is an anonymous struct around, the field; or NONE. */
int32_t target_member(const struct target *target, const struct symbol *field);
const struct symbol *target_field(const struct target *target, int32_t member);
/* Its declaration in the definition; an anonymous member's is that of its struct. */
const struct node *target_declaration(const struct target *target, int32_t member);
const char *target_member_name(const struct target *target, int32_t member);
/* Whether a sizeof measures one or more of it, or of something that holds it. */
bool target_is_measured_by(const struct target *target, const struct node *node);
