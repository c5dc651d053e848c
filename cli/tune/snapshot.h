/* Files in an old and a new version: the binaries that a build replaces, or what a program writes.
 * Each version of a program runs from its own path, so scripts and relative paths work as always.
 */
#pragma once
#include "core/base/error.h"
#include "core/base/scoped.h"

enum version { VERSION_OLD, VERSION_NEW };

struct snapshot;

/* Keeps the present content of these files as the old version. */
struct snapshot *snapshot_take(const GPtrArray *paths, GError **error);
void snapshot_free(struct snapshot *snapshot);
DEFINE_SCOPED(snapshot, snapshot_free)

/* Keeps the new version. False if no file has changed. */
bool snapshot_find_changes(struct snapshot *snapshot);
/* Writes the changed files afresh, so neither version keeps lucky pages from run to run. */
bool snapshot_install(const struct snapshot *snapshot, enum version version, GError **error);
/* Puts the old content back into the same files. */
bool snapshot_restore(const struct snapshot *snapshot, GError **error);
