/* Which files are the project's own, so that its build remakes all the code that uses them. */
#pragma once
#include "core/base/error.h"
#include "rewrite/plan/place.h"

/* The source tree of the file that the compiler was given: its checkout, or else the nearest folder
 * that holds it, the build folder and, if that lies above them, the current one. */
char *project_root(const struct change_place *place);
/* Where the compiler ran, or else the current folder. */
char *project_build_folder(const struct change_place *place);
/* The error says whose the file is instead. */
bool project_owns(const char *root, const char *path, GError **error);
/* Whether a folder is in the project's source tree or build tree. */
bool project_holds_folder(const struct change_place *place, const char *folder);
/* The folder that a diff applies from: the build folder if it holds the file, since patch refuses
 * paths with "..", and otherwise the project's root. */
char *project_patch_root(const struct change_place *place);
