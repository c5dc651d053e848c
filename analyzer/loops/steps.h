/* What the successive addresses of bursts show of a stream's order and reuse. */
#pragma once
#include "analyzer/attribution/cost_table.h"

/* Each part is NAN if there are too few steps. */
struct steps {
    int64_t stride; /* that most of them have; or 0 */
    double
        one_way; /* the part that goes on to a near address, less the part that goes back to one */
    double old_lines; /* the part that comes to a line that the burst has had */
    double old_pages;
};

struct steps steps_of(const struct cost_table *cost_table, const GPtrArray *entries,
                      uint64_t element_size);
