/* Where the variables that are not on a stack lie. */
#pragma once
#include "analyzer/debug/die.h"

/* Some bytes of a variable with static storage; an optimiser may store its members apart. */
struct static_variable {
    Dwarf_Die die;
    uint64_t address; /* as linked, or within the thread's block */
    uint64_t offset;  /* of this piece, within the variable */
    uint64_t size;    /* of this piece; 0 if it is the whole */
    bool is_thread_local;
};

void static_variable_each(Dwarf_Die *die,
                          void (*take)(void *context, struct static_variable *piece),
                          void *context);
