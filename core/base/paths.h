#pragma once
#include <stdbool.h>

/* Whether a binary lies in one of the system's library folders, so that no build of the user's
 * makes it. */
bool path_is_system_binary(const char *path);
