/* A change to the user's source that can be taken back. Whatever a person has typed is either left
 * in place or saved as a patch first. */
#pragma once
#include "cli/patch/patch.h"

struct trial;

/* Applies the patch, unless one of its files has changed since it was made. */
struct trial *trial_of_patch(const struct patch *patch, GError **error);
/* Remembers the sources around a file that the user is about to edit. */
struct trial *trial_of_editing(const struct advice_place *place, GError **error);
void trial_free(struct trial *trial);
DEFINE_SCOPED(trial, trial_free)

bool trial_has_changes(const struct trial *trial);
/* Puts the source back. `*saved_as` is the patch that holds the user's edits, if there are any. */
bool trial_undo(const struct trial *trial, char **saved_as, GError **error);
