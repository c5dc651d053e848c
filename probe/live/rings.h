/* The buffers that the kernel writes perf records to, read as one stream in time order. */
#pragma once
#include "core/base/error.h"
#include "core/base/scoped.h"
#include "probe/perf/parse.h"

#include <sys/types.h>

struct rings;

/* Parses a record of whichever event wrote it. False skips the record. */
typedef bool (*rings_parse)(void *context, const void *record, size_t size, struct perf_item *item);

/* For rings that hold the samples of one struct perf_layout, and nothing else of interest. */
bool rings_parse_sample(void *layout, const void *record, size_t size, struct perf_item *item);

struct rings *rings_new(rings_parse parse, void *context);
void rings_free(struct rings *rings);
DEFINE_SCOPED(rings, rings_free)

/* Maps an event's buffer, of a power of two bytes. It borrows `fd`. False with errno set. */
bool rings_add(struct rings *rings, int fd, size_t size);

/* The earliest record not yet read, if it is no later than `until`. It lasts until the next call.
 * Take `until` from the clock first, so that no record is given before one that caused it. */
const struct perf_item *rings_next(struct rings *rings, uint64_t until);
