/* Files in the user's cache folder. Each can be made again, so a failure to keep one is no error.
 */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* NULL if it is missing, damaged or too old. */
GBytes *cache_read(const char *name);
void cache_write(const char *name, const void *data, size_t size);
