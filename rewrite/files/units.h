/* The translation units of a project, each with the flags that libclang needs to read it. */
#pragma once
#include "core/base/error.h"

/* Parsing more would take hours. */
enum { UNITS_MAX = 20000 };

struct unit {
    char *path;   /* real */
    char *folder; /* where the compiler ran */
    /* "-x", the language and "-std=...", then all others that change the meaning of the source, as
     * clang spells them. */
    char **flags;
    /* No build is known to compile it, so it has a neighbour's flags, and may not parse. */
    bool borrowed;
};

/* A list of struct unit that owns its items. */
GArray *units_new(void);
/* Adds each C or C++ file that a command compiles, unless it is there with the same flags. */
void units_add_command(GArray *units, const char *folder, const char *const *argv);
/* Adds a copy. */
void units_add(GArray *units, const struct unit *unit);

bool unit_is_cxx(const struct unit *unit);
void unit_add_flag(struct unit *unit, const char *flag);
