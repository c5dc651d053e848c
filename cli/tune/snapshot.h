/* Files in several versions: the binaries that a build replaces, or what a program writes.
 * Each version of a program runs from its own path, so scripts and relative paths work as always.
 */
#pragma once
#include "core/base/error.h"
#include "core/base/scoped.h"

/* The numbers from VERSION_RIVAL on are for the entrants of a race. */
enum { VERSION_OLD, VERSION_NEW, VERSION_RIVAL, VERSIONS_MAX = 16 };

struct snapshot;

/* Keeps the present content of these files as the old version. */
struct snapshot *snapshot_take(const GPtrArray *paths, GError **error);
void snapshot_free(struct snapshot *snapshot);
DEFINE_SCOPED(snapshot, snapshot_free)

/* Keeps the present content as this version. False if it is the old one. */
bool snapshot_keep(struct snapshot *snapshot, unsigned version);
/* Frees a version that is no longer needed. */
void snapshot_forget(struct snapshot *snapshot, unsigned version);
/* Writes each file that ever changed afresh, so no version keeps lucky pages from run to run. */
bool snapshot_install(const struct snapshot *snapshot, unsigned version, GError **error);
/* Puts the old content back into the same files. */
bool snapshot_restore(const struct snapshot *snapshot, GError **error);
