#include "probe/sources/sim/model/tlb.h"

enum { FIRST_TLB_HUGE_ENTRIES = 32, FIRST_TLB_HUGE_WAYS = 4 };

void sim_tlb_init(struct sim_tlb *tlb, struct cache_shape last_level) {
    /* A larger first level would hide the misses of the last. */
    tlb->queue_size = last_level.size < FIRST_TLB_ENTRIES ? last_level.size : FIRST_TLB_ENTRIES;
    tlb->first_huge = sim_lru_new(FIRST_TLB_HUGE_ENTRIES, FIRST_TLB_HUGE_WAYS);
    tlb->second = sim_lru_new(last_level.size, last_level.ways);
}

void sim_tlb_free(struct sim_tlb *tlb) {
    sim_lru_free(&tlb->first_huge);
    sim_lru_free(&tlb->second);
}

void sim_huge_pages_set(struct sim_huge_pages *pages, uint64_t start, uint64_t end, bool huge) {
    /* A huge page must lie wholly in the range, and a change to any part of one splits it. */
    const uint64_t round_up = (UINT64_C(1) << pages->shift) - 1;
    uint64_t first = (start + (huge ? round_up : 0)) >> pages->shift;
    uint64_t past = (end + (huge ? 0 : round_up)) >> pages->shift;
    for (uint64_t page = first; page < past && page < HUGE_PAGES_TRACKED; page++) {
        uint64_t bit = UINT64_C(1) << page % 64, *word = &pages->bits[page / 64];
        *word = huge ? *word | bit : *word & ~bit;
        pages->any |= huge;
    }
}
