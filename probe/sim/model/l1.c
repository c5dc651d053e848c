#include "probe/sim/model/l1.h"

#include "probe/sim/model/table.h"

#include <stdlib.h>

/* A fetch that another displaces from the table is forgotten early, so the table is sparse. */
enum { FETCHES_A_SLOT = 16 };

static uint32_t bits_for(uint64_t count) {
    return count > 1 ? 64 - __builtin_clzll(count - 1) : 0;
}

struct sim_l1 sim_l1_new(uint64_t lines, uint32_t ways, uint32_t line_shift) {
    struct sim_l1 l1 = {
        .lru = sim_lru_new(lines, ways),
        .way_bits = bits_for(ways),
        .line_shift = line_shift,
    };
    l1.room = l1.until_census = l1.slot_count = l1.lru.sets * ways;
    l1.slots = sim_allocate(l1.slot_count, sizeof *l1.slots);
    for (uint32_t i = 0; i < l1.slot_count; i++) {
        l1.slots[i].address = SIM_NO_LINE;
        sim_lru_set(&l1.lru, i / ways)[i % ways] = i % ways;
    }
    uint32_t fronts = sim_lru_set_bits(&l1.lru) + 1;
    l1.front = sim_allocate(fronts, sizeof *l1.front);
    for (uint32_t i = 0; i < fronts; i++)
        l1.front[i] = &l1.slots[i * ways];
    l1.fetch_mask = (FETCHES_A_SLOT << bits_for(l1.slot_count)) - 1;
    l1.fetches = sim_allocate(l1.fetch_mask + 1, sizeof *l1.fetches);
    return l1;
}

void sim_l1_free(struct sim_l1 *l1) {
    sim_lru_free(&l1->lru);
    free(l1->slots);
    free(l1->front);
    free(l1->fetches);
}

struct sim_slot *sim_l1_find(const struct sim_l1 *l1, uint64_t line) {
    struct sim_slot *set = &l1->slots[sim_lru_index(&l1->lru, line) * l1->lru.ways];
    for (uint32_t way = 0; way < l1->lru.ways; way++)
        if (set[way].address == line << l1->line_shift)
            return &set[way];
    return NULL;
}

void sim_l1_take_census(struct sim_l1 *l1) {
    l1->room = l1->until_census = l1->slot_count;
    for (struct sim_slot *slot = l1->slots; slot < l1->slots + l1->slot_count; slot++) {
        l1->room -= slot->hit && !slot->fetched;
        slot->hit = slot->fetched = false;
    }
}
