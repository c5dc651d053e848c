/* Estimates how much memory was touched, from a sample of the addresses. */
#pragma once
#include "analyzer/attribution/cost_table.h"

/* Fewer addresses than this support no estimate. */
enum { FOOTPRINT_ADDRESSES_MIN = 12 };

/* The addresses of some entries in the process that has most of them. */
struct spread {
    LIST(uint64_t) addresses; /* sorted */
    size_t samples;           /* of all processes */
    uint32_t pid, threads;
    bool of_objects;
    int64_t stride; /* the samples' commonest, or 0 */
};

/* With `of_objects`, each address is moved to the start of the struct that it lies in. */
struct spread spread_of(const struct cost_table *cost_table, const GPtrArray *entries,
                        bool of_objects);
void spread_clear(struct spread *spread);

/* How far the entry's addresses are moved back. */
static inline uint64_t spread_offset(const struct spread *spread, const struct entry *entry) {
    return spread->of_objects && entry->label ? entry->label->object_offset : 0;
}

struct distinct {
    double estimate;
    size_t seen, repeated;
};

/* How many different blocks of that size there are, the unsampled ones included (Chao1). */
struct distinct spread_distinct(const struct spread *spread, uint64_t block);
/* Without the far outliers. */
double spread_span(const struct spread *spread);

/* How an access pattern covers the memory that it ranges over. */
struct coverage {
    uint64_t block;       /* the addresses within one such block count as one */
    double lines_a_block; /* touched */
    double density;       /* the part of a touched page's lines that is touched */
    bool sweeps;
};

/* In bytes; NAN if there are too few addresses. */
double spread_footprint(const struct spread *spread, const struct coverage *coverage,
                        const struct geometry *geometry);
