/* A core's two TLB levels, and which memory lies in huge pages. */
#pragma once
#include "core/geometry.h"
#include "probe/sim/model/lru.h"

enum {
    HUGE_PAGE_SHIFT = 21,
    /* Valgrind keeps a program within the lowest 128 GB. */
    HUGE_PAGES_TRACKED = 1 << (37 - HUGE_PAGE_SHIFT),
    FIRST_TLB_SETS = 16,
};

struct sim_huge_pages {
    bool any;
    uint64_t bits[HUGE_PAGES_TRACKED / 64];
};

struct sim_tlb {
    /* By the low bits of a page's number: a page that is the latest of its first-level set. */
    uint64_t front[FIRST_TLB_SETS];
    struct sim_lru first, first_huge, second;
};

enum sim_translation { SIM_IN_FIRST_TLB, SIM_IN_SECOND_TLB, SIM_PAGE_WALK };

struct sim_tlb sim_tlb_new(struct cache_shape last_level);
void sim_tlb_free(struct sim_tlb *tlb);
void sim_huge_pages_set(struct sim_huge_pages *pages, uint64_t start, uint64_t end, bool huge);

static inline enum sim_translation sim_tlb_use(struct sim_tlb *tlb,
                                               const struct sim_huge_pages *pages, uint64_t address,
                                               uint32_t page_shift) {
    uint64_t page = address >> page_shift, huge = address >> HUGE_PAGE_SHIFT;
    const struct sim_lru *first = &tlb->first;
    tlb->front[page % FIRST_TLB_SETS] = page;
    if (pages->any && huge < HUGE_PAGES_TRACKED && pages->bits[huge / 64] >> huge % 64 & 1) {
        first = &tlb->first_huge;
        page = huge | 1U << 31; /* above every small page, as both share the second level */
    }
    if (sim_lru_use(first, page))
        return SIM_IN_FIRST_TLB;
    return sim_lru_use(&tlb->second, page) ? SIM_IN_SECOND_TLB : SIM_PAGE_WALK;
}
