/* All that was seen on each line that is worth a look, in time order. */
#pragma once
#include "analyzer/attribution/attribution.h"

enum visit_kind {
    VISIT_SAMPLE,
    VISIT_LATE_SAMPLE, /* by its store_address */
    VISIT_TOUCH,
    VISIT_BURST, /* with its touches' counts added up */
};

struct visit {
    enum visit_kind kind;
    uint64_t time;
    uint64_t line; /* its address in this process */
    uint32_t pid, tid, attribution;
    uint16_t offset, size, cpu;
    uint8_t access;
    bool hitm;
    bool is_guess; /* a late sample at no atomic instruction */
    uint64_t touches, transfers, avoidable;
    double share; /* of all memory cost */
};

struct visits {
    const struct visit *items;
    size_t count;
};

static inline bool visit_is_sample(const struct visit *visit) {
    return visit->kind <= VISIT_LATE_SAMPLE;
}

/* For each line that was watched, or that several threads used and one of them wrote. */
void visits_by_line(const struct profile *profile, const struct attributions *attributions,
                    void (*take)(void *context, struct visits visits), void *context);

/* How many of a line's first visits make one window: a stretch in which its use stays the same. */
size_t window_length(struct visits visits, uint32_t line_size);

/* Samples this close in time were taken at the same moment, as far as can be told. */
uint64_t meeting_interval(const struct run *run);
/* Whether two such samples were taken on different cores. */
bool visits_are_apart(const struct run *run, const struct visit *a, const struct visit *b);
