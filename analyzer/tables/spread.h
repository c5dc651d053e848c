/* The addresses that some accesses were seen at. */
#pragma once
#include "analyzer/attribution/cost_table.h"

/* Fewer addresses than this support no estimate. */
enum { SPREAD_ADDRESSES_MIN = 12 };

struct sighting {
    uint64_t address;
    /* 0 for a sample that fell where the program stalled. Any other is a fair pick among the
     * accesses, and those of one burst that kept its order have one number. */
    uint32_t burst;
};

/* Of the process that has most of them. */
struct spread {
    LIST(struct sighting) all; /* by address, then by burst */
    size_t samples;            /* of all processes */
    size_t sampled, traced;    /* of `all` */
    size_t on_stack, in_global;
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

/* Without the far outliers. */
double spread_span(const struct spread *spread);
/* The distance between any two of the addresses is a multiple of this. */
uint64_t spread_grid(const struct spread *spread);
