/* Decides what to change and what to leave alone. */
#pragma once
#include "core/profile/profile.h"

/* Fills profile->advice and profile->verdicts from the rest of the profile, and from that alone. */
void advice_give(struct profile *profile);
