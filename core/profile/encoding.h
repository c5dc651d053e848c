/* A profile as bytes, for the cache that a finished recording embeds. */
#pragma once
#include "core/base/error.h"
#include "core/profile/profile.h"

GBytes *profile_encode(const struct profile *profile);

/* The bytes may come from anyone. What it returns keeps every promise of profile.h: each index is
 * in range, each enumeration has one of its values, and each member lies within its type. */
struct profile *profile_decode(GBytes *bytes, GError **error);
