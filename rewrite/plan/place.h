/* Where in the user's source a piece of advice applies. */
#pragma once
#include "core/profile/profile.h"

struct advice_place {
    char *path; /* NULL if the source is not on this machine */
    uint32_t line;
    const char *build_folder, *unit_file;
};

/* Where the advice's target is declared, or else first used. The caller frees the path. */
struct advice_place advice_place_of(const struct profile *profile, const struct advice *advice);
