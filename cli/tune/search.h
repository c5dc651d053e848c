/* Builds each rival patch, and races them. */
#pragma once
#include "cli/tune/lineup.h"
#include "cli/tune/workshop.h"

/* Picks one of the struct entry in `starters`; NULL if none builds and behaves as it should. Any
 * one may be left in the source. An error ends the session. */
bool search_rivals(struct workshop *workshop, const GPtrArray *starters,
                   const struct entry **winner, GError **error);
