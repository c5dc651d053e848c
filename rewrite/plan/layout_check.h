/* Holds a rebuilt program to the layouts that a patch promised. */
#pragma once
#include "rewrite/files/patch.h"

/* `binaries` are paths. The error names a unit of one of them that has another layout. A type that
 * none describes passes. */
bool layout_check(const struct patch *patch, const GPtrArray *binaries, GError **error);
