/* Looks at the first word of an object that a hit reached, and at the word before it. Only two
 * conclusions are kept: its vtable, and whether malloc gave it out. */
#pragma once
#include "probe/live/code_map.h"

struct objects;

struct objects *objects_new(struct code_map *code);
void objects_free(struct objects *objects);

/* Fills `vtable` and the flags of each hit whose base, in `bases`, can be read. */
void objects_describe(struct objects *objects, struct hit *hits, const uint64_t *bases,
                      size_t count);
