/* Writes a layout from the what-if editor to a new patch file in the current folder. */
#pragma once
#include "tui/tui.h"

/* The `write_patch` of a struct tui_host. It prints nothing. */
char *patch_file_write(const struct profile *profile, const struct change *change,
                       tui_progress *progress, void *progress_context, GError **error);
