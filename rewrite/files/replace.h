/* Writes the user's files whole or not at all, and durably. */
#pragma once
#include "core/base/error.h"
#include "core/recording/output.h"

/* Gives a file new content, and keeps its mode, owner, attributes and hard links. */
bool file_replace(const char *path, GBytes *content, GError **error);
/* Writes a file of dodprof's own that only its owner can read; NULL is the current user. */
bool file_write_private(const char *path, GBytes *content, const struct file_owner *owner,
                        GError **error);
/* Removes what a killed write of the file has left beside it. */
void file_remove_draft(const char *path);
