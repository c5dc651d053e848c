/* A program that looks its input up in a table spells that input in its addresses. So a burst keeps
 * its order only if it goes one way. Any other is shuffled with several more of the same access,
 * after which its hits tell no more than so many samples. */
#pragma once
#include "core/recording/records.h"

#include <stddef.h>

struct mixer;

struct mixer *mixer_new(struct record_sink sink, const struct geometry *geometry);
/* Puts what is left. */
void mixer_free(struct mixer *mixer);

/* Notes which hits come back to a line or a page, and puts them now or later. */
void mixer_add(struct mixer *mixer, struct hit *hits, size_t count);
