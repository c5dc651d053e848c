/* Reads the source lines that a profile names, each file once. */
#pragma once
#include "core/profile/profile.h"

struct source_cache;

/* Files changed after `since`, in seconds since the epoch, are not quoted: their lines may have
 * moved. 0 accepts any file. */
struct source_cache *source_cache_new(int64_t since);
void source_cache_free(struct source_cache *cache);
DEFINE_SCOPED(source_cache, source_cache_free)

/* Printable and without its indentation, or NULL. It lasts until the next call. */
const char *source_cache_line(struct source_cache *cache, struct source_line line);
