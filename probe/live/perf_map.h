/* Reads the list of its JIT functions that a runtime writes for perf. Each line has a start and a
 * size in hex, and a name. It trusts none of it. */
#pragma once
#include "core/recording/records.h"

#include <glib.h>

enum { PERF_MAP_BYTES_MAX = 64 << 20, PERF_MAP_NAME_MAX = 512 };

/* Puts the symbols that name `addresses`, which are uint64_t, ascending and distinct. The last line
 * for an address wins, so each symbol is cut to a run of addresses that it won, and none overlap.
 * Of a longer file only the last PERF_MAP_BYTES_MAX are read. */
void perf_map_read(int fd, uint32_t pid, const GArray *addresses, struct record_sink sink);
