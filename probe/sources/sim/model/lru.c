#include "probe/sources/sim/model/lru.h"

#include "probe/sources/sim/model/table.h"

#include <stdlib.h>

struct sim_sets sim_sets_of(uint64_t entries, uint32_t ways) {
    uint32_t count = entries > ways ? entries / ways : 1;
    return (struct sim_sets){count, ways, count & (count - 1) ? UINT64_MAX / count + 1 : 0};
}

struct sim_lru sim_lru_new(uint64_t entries, uint32_t ways) {
    struct sim_lru lru = {.sets = sim_sets_of(entries, ways),
                          .pitch = (ways + LRU_LANES - 1) / LRU_LANES * LRU_LANES};
    lru.tag_shift = 31 - __builtin_clz(lru.sets.count);
    lru.tags = sim_allocate((size_t)lru.sets.count * lru.pitch, sizeof *lru.tags);
    return lru;
}

void sim_lru_free(struct sim_lru *lru) {
    free(lru->tags);
}

uint32_t *sim_lru_find(const struct sim_lru *lru, uint64_t key) {
    uint32_t *set = sim_lru_set(lru, key);
    for (uint32_t way = 0; way < lru->sets.ways; way++)
        if (set[way] == sim_lru_tag(lru, key))
            return &set[way];
    return NULL;
}
