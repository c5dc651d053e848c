/* Decides what to change and what to leave alone. */
#pragma once
#include "core/profile/profile.h"

/* Of the run. */
#define SMALL_ADVICE_MIN_SAVING 0.0005

/* Fills the advice, the small advice and the verdicts from the rest of the profile alone. */
void advice_give(struct profile *profile);
