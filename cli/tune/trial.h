/* A change to the user's source that can be taken back, by this run or by the next. Whatever a
 * person has typed is either left in place or saved as a patch first. */
#pragma once
#include "rewrite/plan/plan.h"

struct trial;

/* Locks the project against other runs, until the trial is freed. */
struct trial *trial_new(const char *root, GError **error);
void trial_free(struct trial *trial);
DEFINE_SCOPED(trial, trial_free)

/* Fails if one of the patch's files has changed since it was made. */
bool trial_can_apply(const struct patch *patch, GError **error);
/* To a trial that is new or undone. Undo the trial after a failure too. */
bool trial_apply(struct trial *trial, const struct patch *patch, GError **error);
/* Opens the user's editor at the place, and adds to the trial what then differs around it. */
bool trial_edit(struct trial *trial, const struct change_place *place, GError **error);
bool trial_keep(const struct trial *trial, GError **error);
/* What it has done to the source so far: struct file_change. */
const GArray *trial_changes(const struct trial *trial);
bool trial_undo(struct trial *trial, GError **error);

/* Undoes what an interrupted run left in this folder or one above it, and says so. `seen` is the
 * set of folders that were looked at before. `*found` is set if there was something to undo. */
bool trial_recover(const char *folder, GHashTable *seen, bool *found, GError **error);
