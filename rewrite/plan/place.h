/* Where in the user's source a change applies. */
#pragma once
#include "core/profile/profile.h"

struct change_place {
    char *path; /* NULL if the source is not on this machine */
    uint32_t line;
    const char *build_folder, *unit_file; /* as this machine has them, once there is a path */
    /* If the source has moved or was built with a prefix map: a folder as the debug information
     * names it, and where that is. Else NULL. */
    const char *recorded_top, *real_top;
    const char *problem; /* why there is no path, with the remedy; NULL if no file is named */
};

/* Where the change's target is declared, or else first used. The caller frees the path. */
struct change_place change_place_of(const struct profile *profile, const struct change *change);
/* The real path of another file or folder of the same build, or NULL. */
char *change_place_resolve(const struct change_place *place, const char *file,
                           const char *build_folder);
