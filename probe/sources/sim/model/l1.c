#include "probe/sources/sim/model/l1.h"

#include "probe/sources/sim/model/table.h"

#include <stdlib.h>

/* Lines that collide in these tables displace each other, so they are sparse. */
enum { HINTS_A_SLOT = 8, FETCHES_A_SLOT = 16 };

struct sim_l1 sim_l1_new(uint64_t lines, uint32_t ways, uint32_t line_shift) {
    struct sim_l1 l1 = {.sets = sim_sets_of(lines, ways), .line_shift = line_shift};
    l1.room = l1.until_census = l1.slot_count = l1.sets.count * ways;
    l1.slots = sim_allocate(l1.slot_count, sizeof *l1.slots);
    for (uint32_t i = 0; i < l1.slot_count; i++)
        l1.slots[i].key = SLOT_EMPTY;

    uint32_t power_of_two = 1U << (31 - __builtin_clz(l1.slot_count));
    l1.hint_mask = HINTS_A_SLOT * power_of_two - 1;
    l1.hints = sim_allocate(l1.hint_mask + 1, sizeof *l1.hints);
    for (uint32_t i = 0; i <= l1.hint_mask; i++)
        l1.hints[i] = l1.slots;
    l1.fetch_mask = FETCHES_A_SLOT * power_of_two - 1;
    l1.fetches = sim_allocate(l1.fetch_mask + 1, sizeof *l1.fetches);
    return l1;
}

void sim_l1_free(struct sim_l1 *l1) {
    free(l1->slots);
    free(l1->hints);
    free(l1->fetches);
}

struct sim_slot *sim_l1_find(const struct sim_l1 *l1, uint64_t line) {
    uint64_t address = line << l1->line_shift;
    struct sim_slot *slot = sim_l1_choose(l1, line, address);
    return sim_slot_address(slot) == address ? slot : NULL;
}

void sim_l1_take_census(struct sim_l1 *l1, uint64_t now) {
    l1->room = l1->until_census = l1->slot_count;
    for (struct sim_slot *slot = l1->slots; slot < l1->slots + l1->slot_count; slot++) {
        l1->room -= slot->used_at > l1->census_at && !(slot->key & SLOT_FETCHED);
        slot->key &= ~SLOT_FETCHED;
    }
    l1->census_at = now;
}
