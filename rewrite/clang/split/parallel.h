/* A split into parallel arrays. A variable, field or parameter that carries objects gets a
 * companion once a cold member is reached through it, and whatever is done to it is then mirrored
 * there. */
#pragma once
#include "rewrite/clang/split/split.h"

struct parallel {
    const struct split *split;
    GPtrArray *demanded;    /* the symbols with companions, in the order of demand */
    GHashTable *companions; /* the same, as a set */
    GHashTable *done;       /* nodes that are mirrored, or whose companion takes their place */
    GHashTable *read;       /* the companions that are read, by name_in */
    const char *home, *home_name; /* the program's only array, if it has a fixed name; else NULL */
};

enum timing { IN_PLACE, BEFORE, AFTER };

/* Makes the text that does to one cold struct what a node does to the hot one. */
struct mirror {
    struct parallel *parallel;
    uint32_t part;
    enum timing timing; /* when it runs, against the original */
    const struct node *statement;
};

bool is_vector_of_target(const struct target *target, const struct ctype *type);
/* An object, an array or vector of them, or a pointer, reference or iterator to any of these. */
bool is_carrier(const struct target *target, const struct ctype *type);
/* False where it is only written to, in whole or in part. */
bool is_carrier_read(const struct node *node);

static inline const char *name_in(const struct symbol *symbol, uint32_t part) {
    return phrase("%p %u", (void *)symbol, part);
}

const char *companion_name(const struct parallel *parallel, const char *name, uint32_t part);
void companion_demand(struct parallel *parallel, const struct symbol *symbol);
/* Declares the companion, and mirrors all that is stored in the symbol. */
void companion_add(struct parallel *parallel, const struct symbol *symbol);
/* Where the split leaves a local or its companion unread, a compiler would warn. */
void companion_silence(struct parallel *parallel, const struct symbol *symbol);

/* The same value as the node has in the original. */
const char *mirror_again(const struct mirror *mirror, const struct node *node);
/* For any carrier. */
const char *mirror_value(const struct mirror *mirror, const struct node *node);
/* For what a pointer or an iterator leads to, followed by "." or "->". */
const char *mirror_access(const struct mirror *mirror, const struct node *member);
/* A number that may derive from the target's size. */
const char *mirror_size(const struct mirror *mirror, const struct node *node);
/* The arguments of a call, without their parentheses. */
const char *mirror_arguments(const struct mirror *mirror, const struct node *call);
/* Adds the mirror of an assignment, a step, a call or a delete whose value is not used. */
void mirror_statement(struct parallel *parallel, const struct node *node);

/* The array or vector that a local pointer, reference or iterator always leads into, where that
 * can be named wherever the local is; else NULL. Its index then finds the cold members. */
const struct node *anchor_of(const struct split *split, const struct symbol *local);
/* The array, pointer or vector that an expression's value derives from, or NULL. */
const struct node *root_of(const struct split *split, const struct node *node);
