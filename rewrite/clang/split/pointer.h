/* A split of C in which each object points at its cold members. These lie where the object does:
 * in a compound literal or an array beside a variable, at the end of a struct that holds objects,
 * or behind the objects of a block. In an array, they follow each other as the objects do. */
#pragma once
#include "rewrite/clang/split/split.h"

enum helper { LINK, ATTACH, ASSIGN, CLONE, MOVE, FILL, SORT, RESIZE, HELPER_COUNT };

struct pointing {
    const struct split *split;
    struct edits *edits;
    const char *member, *cold;
    const char *room;  /* an expression that makes new cold members */
    unsigned helpers;  /* those in use */
    GPtrArray *linked; /* the holders whose own function to link them is in use */
    GHashTable *done;  /* the nodes of allocations */
};

/* Its name; it will be defined. */
const char *use_helper(struct pointing *pointing, enum helper helper);
/* A call that points the objects at their cold members, in `count` structs that hold some. With
 * `adopts`, those first take the values that the objects point at now. */
const char *link_holders(struct pointing *pointing, const struct ctype *holder, const char *pointer,
                         const char *count, bool adopts);
/* The same for a variable or a field. `parts` names its cold members, if it is of the target's
 * type. */
const char *link_object(struct pointing *pointing, const struct ctype *type, const char *name,
                        const char *parts, const char *adopts);
void define_helpers(struct pointing *pointing);

/* Gives a variable or a parameter cold members of its own. */
void point_variable(struct pointing *pointing, const struct node *variable);
/* Makes the value an object of its own. */
void clone_value(struct pointing *pointing, const struct node *value, const char *room);
/* Allocation, and all else that is done through untyped pointers. */
void point_blocks(struct pointing *pointing);
