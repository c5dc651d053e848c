/* What one thread did at one site: exact counts, and a uniform sample of its addresses. */
#pragma once
#include "probe/sources/sim/model/machine.h"

/* Kept apart for each caller, so that the misses in memcpy go to the call that caused them. */
struct sim_misses {
    uint64_t caller; /* 0 for any other */
    uint64_t cycles;
    uint64_t l1, l2, llc, tlb, conflicts, transfers;
    uint64_t lines_fetched, granules_used;
    struct sim_misses *next;
};

struct sim_usage {
    struct sim_misses *misses; /* the latest first; may be NULL */
    struct sim_site *site;
    struct sim_trail trail; /* while it is not lent to the site */
    uint64_t time;
    uint64_t scheduled; /* accesses up to the next sampled one */

    uint32_t level; /* one access in 2^level is sampled */
    uint32_t sample_count, sample_capacity;
    struct sim_sample *samples;
};

/* Call it when the site's countdown has reached 0, before the access updates its trail. */
void sim_usage_due(struct sim_machine *machine, struct sim_site *site, uint64_t address);
/* Takes back what the running thread has lent to sites. */
void sim_usage_recall(struct sim_machine *machine);
struct sim_misses *sim_usage_misses_under(struct sim_usage *usage, uint64_t caller);

/* These two need the thread's usages recalled. */
void sim_usage_put_all(struct sim_machine *machine, struct sim_thread *thread);
void sim_usage_drop_all(struct sim_thread *thread);

/* Where the running thread's misses at this site are counted. */
static inline struct sim_misses *sim_site_misses(const struct sim_site *site,
                                                 const struct sim_thread *thread) {
    struct sim_misses *misses = site->usage->misses;
    uint64_t caller = sim_thread_caller(thread);
    return misses && misses->caller == caller ? misses
                                              : sim_usage_misses_under(site->usage, caller);
}

static inline void sim_stall(struct sim_machine *machine, struct sim_misses *misses,
                             uint32_t cycles) {
    misses->cycles += cycles;
    machine->weight += cycles;
}

/* Credits the bytes used of a line to the site that fetched it, once that count is final. */
static inline void sim_slot_settle(struct sim_slot *slot) {
    if (slot->fetcher)
        slot->fetcher->granules_used += __builtin_popcountll(slot->used);
    slot->fetcher = NULL;
}
