/* The files that a build replaces, in their old and new versions. Each version is run from the
 * program's own path, so scripts, libraries and paths relative to it work as they always do. */
#pragma once
#include "core/error.h"
#include "core/scoped.h"

enum version { VERSION_OLD, VERSION_NEW };

struct binaries;

/* Keeps the present content of these files as the old version. */
struct binaries *binaries_keep(const GPtrArray *paths, GError **error);
void binaries_free(struct binaries *binaries);
DEFINE_SCOPED(binaries, binaries_free)

/* After a build: keeps the new version. False if no file has changed. */
bool binaries_find_changes(struct binaries *binaries);
/* Writes the changed files afresh, so neither version keeps lucky pages from run to run. */
bool binaries_install(const struct binaries *binaries, enum version version, GError **error);
