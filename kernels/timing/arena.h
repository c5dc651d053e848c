/* Fresh zeroed pages for data that is to be timed, handed out in order and freed all at once. */
#pragma once
#include "core/base/error.h"
#include "core/base/scoped.h"

struct arena;

/* Only the pages that get touched use memory. */
struct arena *arena_new(size_t capacity, GError **error);
void arena_free(struct arena *arena);
DEFINE_SCOPED(arena, arena_free)

/* Aligned to a pair of cache lines. Successive blocks start at different offsets within a page,
 * so that arrays walked side by side do not meet in one cache set. */
void *arena_take(struct arena *arena, size_t bytes);
/* Whole huge pages' worth, with the kernel asked to use huge pages for it, or not to. */
void *arena_take_pages(struct arena *arena, size_t bytes, bool huge);
#define ARENA_ARRAY(arena, type, count) ((type *)arena_take(arena, (count) * sizeof(type)))

/* Whether the kernel heeds a request for huge pages, and they have 2 MB. */
bool arena_has_huge_pages(void);
