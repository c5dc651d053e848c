/* Where in the user's source a change applies. */
#pragma once
#include "core/profile/profile.h"

struct change_place {
    char *path; /* NULL if the source is not on this machine */
    uint32_t line;
    const char *build_folder, *unit_file;
};

/* Where the change's target is declared, or else first used. The caller frees the path. */
struct change_place change_place_of(const struct profile *profile, const struct change *change);
