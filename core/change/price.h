/* The one price of a change, whoever proposed it. */
#pragma once
#include "core/profile/profile.h"

/* The one access that a change is meant for, with its loop, or NULL. */
const struct stream *change_stream(const struct profile *profile, const struct change *change,
                                   const struct loop **loop);
/* The part of the run that the model expects it to save; negative for a loss. */
double change_saving(const struct profile *profile, const struct change *change);
/* That saving as a speed-up of the whole run, with its range. */
struct speedup speedup_of_saving(const struct profile *profile, double saving);
