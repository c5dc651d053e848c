#pragma once
#include "core/recording/recording.h"

/* The first release stored a note's words alone. This works out from them what the run missed. */
void released_notes_migrate(struct recording *recording);
