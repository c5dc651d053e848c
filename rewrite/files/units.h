/* The translation units of a project, each with the flags that libclang needs to read it. */
#pragma once
#include "core/base/error.h"

struct unit {
    char *path;   /* real */
    char *folder; /* where the compiler ran */
    char **flags; /* those that change the meaning of the source, as clang spells them */
    /* No build is known to compile it, so it has a neighbour's flags, and may not parse. */
    bool borrowed;
};

/* A list of struct unit that owns its items. */
GArray *units_new(void);
/* Adds each C or C++ file that a command compiles, unless it is there with the same flags. */
void units_add_command(GArray *units, const char *folder, const char *const *argv);
