/* The lines that may be fought over, with what each thread did there. */
#pragma once
#include "analyzer/sharing/visits.h"

#include <math.h>

/* The part of the run that a share of the memory cost is; from hardware, at most. */
static inline double run_share(const struct profile *profile, double share) {
    return isnan(profile->totals.memory_share) ? share : share * profile->totals.memory_share;
}

/* From when a thread was first seen, anywhere, to when it was last seen. */
struct lifetime {
    uint64_t from, to;
};

static inline bool lifetimes_overlap(struct lifetime a, struct lifetime b) {
    return a.from <= b.to && b.from <= a.to;
}

/* All accesses by one thread, from one site, to the same bytes of a line. */
struct actor {
    uint32_t tid;
    uint32_t task; /* as in an accessor */
    struct lifetime lifetime;
    const struct attribution *attribution;
    uint32_t offset, size;
    uint8_t access;
    bool is_late; /* it has late samples */
    uint64_t samples, hitm;
    uint64_t touches, transfers, avoidable;
    double share; /* of all memory cost */

    /* From line_judge. */
    double cost[2];      /* by enum sharing_kind: the part of `share` that is due to it */
    bool accessor_to[2]; /* likewise */
};

static inline int64_t actor_owner(const struct actor *actor) {
    return accessor_owner(&(struct accessor){.tid = actor->tid, .task = actor->task});
}

/* For one that is named. */
static inline const struct field *actor_field(const struct profile *profile,
                                              const struct actor *actor) {
    return &profile->fields.items[actor->attribution->fields.items[0]];
}

/* Where the struct or element that it uses starts, from the line's first byte; if that is known. */
static inline bool actor_object(const struct actor *actor, int64_t *start) {
    *start = (int64_t)(actor->offset - actor->attribution->offset);
    return actor->attribution->offset_known && actor->attribution->fields.count;
}

/* The signs that a line moves between threads. They add up over lines. */
struct signs {
    uint64_t meetings;        /* pairs of samples from two threads at nearly one moment */
    uint64_t same_meetings;   /* those at the same bytes */
    double expected_meetings; /* had the threads been at work on the line all the while */
    uint64_t busy_bursts, quiet_bursts, empty_bursts;
    uint64_t avoidable_bursts; /* busy ones with transfers that padding would end */
    uint64_t transfers, hitm;
};

/* One line during one window. */
struct suspect {
    uint32_t number; /* of the line, whose windows follow each other */
    uint32_t pid;
    uint64_t line;
    uint64_t from, to;
    enum ownership ownership;
    bool across_processes;
    struct signs signs;
    uint64_t samples, touches;
    double close_pairs;        /* how many pairs of successive samples chance puts close in time */
    LIST(struct actor) actors; /* by owner, oldest first, then by offset */
};

/* Its part of all that was seen on the line. A burst stops counting a busy word early, so its
 * counts overstate rare accesses, and weigh less than samples. */
static inline double actor_activity(const struct suspect *suspect, const struct actor *actor) {
    return (double)actor->samples / (double)MAX(suspect->samples, 1) +
           (suspect->samples ? 0.2 : 1) * (double)actor->touches / (double)MAX(suspect->touches, 1);
}

struct suspects {
    LIST(struct suspect) all;
    struct actor *actors;
};

struct suspects suspects_find(const struct profile *profile,
                              const struct attributions *attributions);
void suspects_clear(struct suspects *suspects);

/* Gives each actor its thread's lifetime, with `margin` nanoseconds more at the end. */
void lifetimes_fill(GArray *actors, const struct recording *recording, uint64_t margin);

/* Where threads take turns with each group of bytes, makes the groups the owners. */
void line_find_tasks(struct suspect *suspect, struct visits visits, const struct profile *profile);
/* Decides for each actor whether it suffers false or true sharing, and at what cost. */
void line_judge(struct suspect *suspect, const struct profile *profile);
/* Where a judged line has several truly shared elements, finds what their nearness adds. */
void line_find_collisions(struct suspect *suspect, const struct profile *profile);
/* What lies side by side where a judged line is falsely shared. */
enum neighbours line_neighbours(const struct suspect *suspect, const struct profile *profile);
