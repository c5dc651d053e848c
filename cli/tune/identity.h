#pragma once
#include "core/profile/profile.h"

/* A key that is the same for the same advice in a later profile of the program, so that tune offers
 * each once. It leaves out what an edit elsewhere or noise would move. The caller frees it. */
char *identity_of_advice(const struct profile *profile, const struct advice *advice);
