/* A core's first-level cache. It knows how each line is used, and tells conflict misses from the
 * rest. Most accesses hit here, so a hit only stamps the slot, and a miss looks for the oldest. */
#pragma once
#include "probe/sources/sim/model/lru.h"

/* Flags in the bits of a slot's key that no address has. A slot is closed to the accesses that
 * concern other cores. */
#define SLOT_CLOSED_TO_READS (UINT64_C(1) << 63)
#define SLOT_CLOSED_TO_WRITES (UINT64_C(1) << 62)
#define SLOT_FETCHED (UINT64_C(1) << 61) /* since the last census */
#define SLOT_FLAGS (SLOT_CLOSED_TO_READS | SLOT_CLOSED_TO_WRITES | SLOT_FETCHED)
#define SLOT_EMPTY (UINT64_C(1) << 60)

struct sim_slot {
    uint64_t key;     /* the address of the line's first byte, or SLOT_EMPTY; and flags */
    uint64_t used_at; /* on the thread's clock */
    uint64_t used;    /* a bit for each byte accessed since the line was fetched */
    struct sim_misses *fetcher;
};

struct sim_l1 {
    struct sim_sets sets;
    struct sim_slot *slots;
    uint32_t slot_count;
    uint32_t line_shift;
    /* By the low bits of a line's number, the slot that is most likely to hold it. */
    struct sim_slot **hints;
    uint32_t hint_mask;

    /* A fully associative cache of the same size, as the lines that it would have fetched last. */
    struct sim_fetch {
        uint32_t line, number;
    } * fetches;
    uint32_t fetch_mask, fetch_count;
    uint32_t room; /* its slots that lines which always hit do not take up */
    uint32_t until_census;
    uint64_t census_at;
};

struct sim_l1 sim_l1_new(uint64_t lines, uint32_t ways, uint32_t line_shift);
void sim_l1_free(struct sim_l1 *l1);
/* NULL if the line is not held. */
struct sim_slot *sim_l1_find(const struct sim_l1 *l1, uint64_t line);
void sim_l1_take_census(struct sim_l1 *l1, uint64_t now);

static inline uint64_t sim_slot_address(const struct sim_slot *slot) {
    return slot->key & ~SLOT_FLAGS;
}

/* The slot that holds the line starting at `address`, or else the one that it must replace. */
static inline struct sim_slot *sim_l1_choose(const struct sim_l1 *l1, uint64_t line,
                                             uint64_t address) {
    struct sim_slot *slot = &l1->slots[sim_sets_index(&l1->sets, line) * l1->sets.ways];
    struct sim_slot *oldest = slot, *end = slot + l1->sets.ways;
    uint64_t oldest_use = UINT64_MAX;
    do {
        if (sim_slot_address(slot) == address)
            return slot;
        uint64_t used_at = slot->used_at;
        oldest = used_at < oldest_use ? slot : oldest;
        oldest_use = used_at < oldest_use ? used_at : oldest_use;
    } while (++slot < end);
    return oldest;
}

/* Call it on every miss: whether full associativity would have made that a hit. */
static inline bool sim_l1_is_conflict(struct sim_l1 *l1, uint64_t line, uint64_t now) {
    /* Neighbouring lines stay neighbours, and lines a power of two apart are spread. */
    struct sim_fetch *fetch = &l1->fetches[(line + (line >> 12) * 0x9e37) & l1->fetch_mask];
    uint32_t age = l1->fetch_count - fetch->number;
    if (fetch->line == (uint32_t)line && age < l1->slot_count) {
        if (--l1->until_census == 0)
            sim_l1_take_census(l1, now);
        if (age < l1->room)
            return true;
    }
    *fetch = (struct sim_fetch){line, ++l1->fetch_count};
    return false;
}
