/* The one price of a change, whoever proposed it. */
#pragma once
#include "core/profile/profile.h"

/* The one access that a change is meant for, with its loop, or NULL. */
const struct stream *change_stream(const struct profile *profile, const struct change *change,
                                   const struct loop **loop);
/* The part of the run that the model expects it to save; negative for a loss. */
double change_saving(const struct profile *profile, const struct change *change);
/* That saving as a speed-up of the whole run. Its range is wider where the model does not explain
 * the time that the loops take now. */
struct speedup change_speedup(const struct profile *profile, const struct change *change);
/* What a pool, or keeping the memory, saves of one allocation's time. */
double allocation_saving(const struct allocation *allocation, enum effect effect);
/* Whether its objects are allocated one by one. */
bool change_is_in_small_blocks(const struct profile *profile, const struct change *change);
