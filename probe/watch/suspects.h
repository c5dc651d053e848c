/* Picks the next line to watch from recent samples, and which of its bytes and threads.
 *
 * A CPU has four watchpoints of up to eight bytes, so a line takes several bursts. Each keeps the
 * most sampled bytes and moves on through the rest, to find neighbours that no sample showed. */
#pragma once
#include "core/base/scoped.h"
#include "core/recording/locations.h"
#include "probe/bpf/shared.h"

#include <stddef.h>

enum {
    WATCHPOINTS = 4,
    WATCH_BYTES_MAX = 8,
    /* With fewer, one thread may have used up its hits before another was back on its CPU. */
    CLEAR_TRANSFERS = 6,
};

struct span {
    uint32_t offset; /* in the line */
    uint32_t size;   /* 1, 2, 4 or 8, and the offset is a multiple of it */
};

struct watchee {
    uint32_t pid, tid;
    uint64_t line; /* its address in that process */
};

struct nomination {
    struct location line;
    uint32_t hits_each; /* a power of two, after which a watchpoint is switched off */
    uint32_t patience;  /* how many times the usual length the burst lasts */
    /* Two threads were sampled at it, one writing, but no burst has proved a fight. */
    bool doubtful;
    bool is_urgent;                 /* it is doubtful, or has changed since it was last watched */
    double share;                   /* of the latest samples */
    struct span spans[WATCHPOINTS]; /* the last are dropped if watchpoints are short */
    size_t span_count;
    struct watchee threads[BURST_THREADS_MAX];
    size_t thread_count;
};

struct suspects;

/* Borrows the data mappings, which may be NULL. */
struct suspects *suspects_new(uint32_t line_size, struct address_spaces *data);
void suspects_free(struct suspects *suspects);
DEFINE_SCOPED(suspects, suspects_free)

/* In time order. */
void suspects_add(struct suspects *suspects, const struct sample *sample);
/* Whether the latest samples come from two threads with memory in common; if not, none is
 * nominated. */
bool suspects_possible(const struct suspects *suspects);
/* Whether two threads have been sampled on different CPUs since this time. */
bool suspects_ran_together(const struct suspects *suspects, uint64_t since);
/* False if no line is worth a burst at this time of the run. */
bool suspects_nominate(struct suspects *suspects, uint64_t now, struct nomination *nomination);

/* Whether a sample between these times shows one of its threads at one of its spans. */
bool suspects_sampled(const struct suspects *suspects, const struct nomination *nomination,
                      uint64_t from, uint64_t to);

/* A burst has covered the nomination's spans, unless its result is unclear: then they get a longer
 * one. A line that is wholly covered rests for a while, or until its use changes. */
void suspects_watched(struct suspects *suspects, const struct nomination *nomination, uint64_t now,
                      uint64_t transfers);
/* A burst proved nothing, as its threads may have had no CPUs: the same spans are tried again. */
void suspects_missed(struct suspects *suspects, const struct nomination *nomination);
/* An access of `size` bytes lay somewhere in this wider span, so later bursts divide the span. */
void suspects_narrow(struct suspects *suspects, const struct nomination *nomination,
                     struct span span, uint32_t size);
