/* Turns changes into edits of the user's source, or into a guide for making them. */
#pragma once
#include "core/profile/profile.h"
#include "rewrite/files/patch.h"
#include "rewrite/plan/place.h"

struct plan_options {
    /* What a traced build compiled: struct unit. NULL to go by compile_commands.json, or else by
     * the debug information. */
    const GArray *units;
    bool just_built; /* vouches for the source, so its time of modification does not matter */
};

/* Whether it is of a kind that can be applied. */
bool plan_is_possible(const struct profile *profile, const struct change *change);
/* A struct patch for each change, against the source as it is now; any may be a refusal. The
 * project is read once for them all. It fails only if the rewriter cannot run. */
GPtrArray *plan_patches(const struct profile *profile, const struct change *changes, size_t count,
                        const struct plan_options *options, GError **error);

/* Prints the new declarations, and the lines where the time goes. */
void guide_print(const struct profile *profile, const struct advice *advice);
