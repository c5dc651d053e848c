/* Follows a pointer backwards, to the memory that it may lead into. */
#pragma once
#include "rewrite/clang/uses/flow.h"
#include "rewrite/clang/uses/target.h"

enum { WRAPPERS_MAX = 6 };

enum origin_kind {
    ORIGIN_CALL, /* of a function whose body is not known: an allocator, or else */
    ORIGIN_NEW,
    ORIGIN_STORAGE, /* an array, an object whose address is taken, or a string */
    ORIGIN_UNKNOWN,
};

struct origin {
    enum origin_kind kind;
    const struct node *node;
    const struct node *wrappers[WRAPPERS_MAX]; /* the calls that return it, the outermost first */
    uint32_t wrapper_count;
    const struct node *arithmetic; /* what moves it on the way, other than by whole objects */
    bool is_stored;                /* it waited in a field or a global */
    /* It came by a way that pointers to existing objects take too, so it may be any other type's.
     */
    bool is_doubtful;
};

struct origins {
    GArray *found;      /* struct origin */
    GPtrArray *symbols; /* that it passes through, other than by a doubtful way */
};

/* What is known of the pointers to the target and of its size. Each may be NULL. */
struct origin_clues {
    const struct target *target;
    const struct flow *pointers, *sizes;
};

struct origins *origins_of(const struct program *program, const struct node *pointer,
                           struct origin_clues clues);
void origins_free(struct origins *origins);
DEFINE_SCOPED(origins, origins_free)

/* The C library's allocators, and the arguments of each. */
struct allocator {
    const char *names;
    int8_t count, size, align, old; /* indices, or NONE */
};
/* NULL unless the node calls one. */
const struct allocator *allocator_of(const struct node *call);
/* A library lets its user replace the allocator through pointers, known only by name and type. */
bool calls_allocator_hook(const struct node *call);
