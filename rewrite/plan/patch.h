/* Turns a change into edits of the user's source, or into a guide for making them. */
#pragma once
#include "core/profile/profile.h"
#include "rewrite/files/file_change.h"
#include "rewrite/plan/hazards.h"
#include "rewrite/plan/place.h"

struct patch {
    char *root;      /* the folder that its diff applies from */
    GArray *changes; /* struct file_change */
    GArray *hazards; /* struct hazard */
};

/* Whether it touches declarations only. */
bool patch_is_possible(const struct profile *profile, const struct change *change);
/* The error says why the source cannot be edited safely. `just_built` vouches for the source, so
 * that its time of modification does not matter. */
struct patch *patch_new(const struct profile *profile, const struct change *change, bool just_built,
                        GError **error);
/* Whether the patched program may go wrong with no sign of it. */
bool patch_may_corrupt(const struct patch *patch);
void patch_free(struct patch *patch);
DEFINE_SCOPED(patch, patch_free)

/* Prints the new declarations, and the lines that use what they replace. */
void guide_print(const struct profile *profile, const struct advice *advice);
