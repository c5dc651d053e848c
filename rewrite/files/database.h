/* Reads compile_commands.json. */
#pragma once
#include "rewrite/files/units.h"

/* `folder` holds the file. Entries whose source is gone are left out. */
GArray *database_parse(const char *text, size_t size, const char *folder, GError **error);
/* The same from a folder's file; with no units if it has none. */
GArray *database_read(const char *folder, GError **error);
