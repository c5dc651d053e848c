/* A run's command as it is stored and shown. Arguments often hold secrets, so by default it is the
 * program's name and their number: "./game (2 arguments)". */
#pragma once
#include "core/profile/profile.h"

/* The caller frees it. */
char *command_line_brief(const char *program, size_t arguments);

/* A revision, in which a whole command line that was stored unasked is shortened. */
struct profile *command_line_concealed(const struct profile *whole);
