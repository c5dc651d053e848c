/* Processes that use the same shared memory can meet on its lines, as threads can. */
#pragma once
#include "analyzer/coverage/census.h"

/* For each set of programs that shared memory links, one struct program with all their threads and
 * samples, under the name and pid of the oldest. They borrow from the census. */
GPtrArray *sharers_of(const struct census *census);
