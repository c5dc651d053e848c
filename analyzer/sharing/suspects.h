/* The lines that several threads used and one of them wrote, with what each thread did there. */
#pragma once
#include "analyzer/attribution/attribution.h"

/* From when a thread was first seen, anywhere, to when it was last seen. */
struct lifetime {
    uint64_t from, to;
};

static inline bool lifetimes_overlap(struct lifetime a, struct lifetime b) {
    return a.from <= b.to && b.from <= a.to;
}

/* All accesses by one thread, from one site, to the same bytes of a line. */
struct actor {
    uint32_t suspect;
    uint32_t tid;
    struct lifetime lifetime;
    const struct attribution *attribution;
    uint32_t offset, size;
    uint8_t access;
    uint64_t samples, hitm;
    uint64_t touches, transfers;
    double share; /* of all memory cost */

    /* From line_judge. */
    enum sharing_kind kind; /* what its cost is due to */
    double contended;       /* the part of `share` that is due to it */
    bool accessor_to[2];    /* by enum sharing_kind */
};

/* The signs that a line moves between threads. They add up over lines. */
struct signs {
    uint64_t meetings;        /* pairs of samples from two threads at nearly one moment */
    double expected_meetings; /* had the threads been at work on the line all the while */
    uint64_t busy_bursts, quiet_bursts;
    uint64_t transfers, hitm;
};

struct suspect {
    uint32_t pid;
    uint64_t line;
    struct signs signs;
    uint64_t samples, touches;
    double close_pairs;        /* how many pairs of successive samples chance puts close in time */
    LIST(struct actor) actors; /* by thread, oldest first, then by offset */
};

struct suspects {
    LIST(struct suspect) all;
    struct actor *actors;
};

struct suspects suspects_find(const struct profile *profile,
                              const struct attributions *attributions);
void suspects_clear(struct suspects *suspects);

/* Gives each actor its thread's lifetime, with `margin` nanoseconds more at the end. */
void lifetimes_fill(GArray *actors, const struct recording *recording, uint64_t margin);

/* Decides for each actor whether it suffers false or true sharing, and at what cost. */
void line_judge(struct suspect *suspect, const struct profile *profile);
/* What lies side by side where a judged line is falsely shared. */
enum neighbours line_neighbours(const struct suspect *suspect, const struct profile *profile);
