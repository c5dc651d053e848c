/* Looks through source for code that a change of layout may break. It goes by names, so it can
 * miss a use, and can point at an innocent one. */
#pragma once
#include "rewrite/lexer/editor.h"

enum finding {
    FOUND_POSITIONAL,
    FOUND_UNTYPED, /* a brace list or a structured binding that is probably of the type */
    FOUND_CONSTRUCTOR,
    FOUND_EARLY_READ, /* a constructor would read a member before setting it */
    FOUND_DERIVED,    /* the compiler writes code from the members' order */
    FOUND_PACKING,
    FOUND_ALLOCATION,
    FOUND_TRANSFER,
    FOUND_ASSERTION,
    FINDING_COUNT
};

struct hazard_search {
    const struct layout_change *change;
    uint32_t new_align;
    GHashTable *members;   /* names, to their struct member */
    uint32_t *ranks;       /* by member: its place in the new order */
    GHashTable *aliases;   /* names of the type */
    GHashTable *holders;   /* types that have one as a member */
    GHashTable *variables; /* of either, or pointers to them */
    GHashTable *carriers;  /* containers of the type, and functions that take or return it */
    GPtrArray *places[FINDING_COUNT]; /* "file:line" */

    /* The file in hand. */
    const struct tokens *tokens;
    const char *file;
    int32_t judged_until;  /* the end of the last initialiser whose type was known */
    int32_t returns_until; /* the end of the last function that returns the type */
};

/* Borrows the change. `new_align` is the alignment that the struct will have. */
struct hazard_search *hazard_search_new(const struct layout_change *change, uint32_t new_align);
void hazard_search_free(struct hazard_search *search);
DEFINE_SCOPED(hazard_search, hazard_search_free)

/* Give the file with the definition first. `name` is for messages. */
void hazard_search_file(struct hazard_search *search, const char *name, const char *text,
                        size_t size);
