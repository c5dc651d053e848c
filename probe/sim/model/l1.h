/* A core's first-level cache. Beside the tags it knows how each line is used, and tells conflict
 * misses from the rest. */
#pragma once
#include "probe/sim/model/lru.h"

#define SIM_NO_LINE UINT64_MAX

struct sim_slot {
    uint64_t address; /* of the line's first byte, or SIM_NO_LINE */
    uint64_t used;    /* a bit for each byte accessed since it was fetched */
    struct sim_misses *fetcher;
    /* For reads and for writes: the line size if they concern no other core, or else 0. */
    uint16_t open[2];
    bool hit, fetched; /* since the last census */
};

struct sim_l1 {
    struct sim_lru lru; /* the low bits of a tag say which of the set's slots is its own */
    uint32_t way_bits;
    uint32_t line_shift;
    uint32_t slot_count;
    struct sim_slot *slots;
    /* By the low bits of a line's number: a slot that is the latest of its set, so that a hit on it
     * changes no order. */
    struct sim_slot **front;

    /* A fully associative cache of the same size, as the lines that it would have fetched last. */
    struct sim_fetch {
        uint32_t line, number;
    } * fetches;
    uint32_t fetch_mask, fetch_count;
    uint32_t room; /* its slots that lines which always hit do not take up */
    uint32_t until_census;
};

struct sim_l1 sim_l1_new(uint64_t lines, uint32_t ways, uint32_t line_shift);
void sim_l1_free(struct sim_l1 *l1);
/* Without counting as a use. NULL if the line is not held. */
struct sim_slot *sim_l1_find(const struct sim_l1 *l1, uint64_t line);
void sim_l1_take_census(struct sim_l1 *l1);

/* The line's slot, or on a miss the one that it must replace. */
static inline struct sim_slot *sim_l1_use(struct sim_l1 *l1, uint64_t line) {
    uint32_t way_mask = (1U << l1->way_bits) - 1, ways = l1->lru.ways;
    uint32_t index = sim_lru_index(&l1->lru, line);
    uint32_t *set = sim_lru_set(&l1->lru, index);
    uint32_t tag = sim_lru_tag(&l1->lru, line) << l1->way_bits;
    uint32_t oldest = set[ways - 1];
    uint32_t found = sim_lru_promote(&l1->lru, set, tag, ~way_mask);
    uint32_t way = (found ? found : oldest) & way_mask;
    set[0] = tag | way;
    struct sim_slot *slot = &l1->slots[index * ways + way];
    l1->front[line & sim_lru_set_bits(&l1->lru)] = slot;
    return slot;
}

/* Call it on every miss: whether full associativity would have made that a hit. */
static inline bool sim_l1_is_conflict(struct sim_l1 *l1, uint64_t line) {
    /* Neighbouring lines stay neighbours, and lines a power of two apart are spread. */
    struct sim_fetch *fetch = &l1->fetches[(line + (line >> 12) * 0x9e37) & l1->fetch_mask];
    uint32_t age = l1->fetch_count - fetch->number;
    if (fetch->line == (uint32_t)line && age < l1->slot_count) {
        if (--l1->until_census == 0)
            sim_l1_take_census(l1);
        if (age < l1->room)
            return true;
    }
    *fetch = (struct sim_fetch){line, ++l1->fetch_count};
    return false;
}
