/* A core's two TLB levels, and which memory lies in huge pages. */
#pragma once
#include "core/machine/geometry.h"
#include "probe/sources/sim/model/lru.h"

enum {
    /* Valgrind keeps a program within the lowest 128 GB, and a huge page has at least 2 MB. */
    HUGE_PAGES_TRACKED = 1 << (37 - 21),
    FIRST_TLB_ENTRIES = 64,
    FIRST_TLB_INDEX_BITS = 11,
};

struct sim_huge_pages {
    bool any;
    uint32_t shift;
    uint64_t bits[HUGE_PAGES_TRACKED / 64];
};

/* The first level is fully associative and replaces its oldest entry, so a hit changes nothing. */
struct sim_tlb {
    uint64_t first[1 << FIRST_TLB_INDEX_BITS]; /* its pages, at their sim_tlb_index; else 0 */
    uint64_t queue[FIRST_TLB_ENTRIES];         /* the same, in the order that they came */
    uint32_t oldest, queue_size;
    struct sim_lru first_huge, second;
};

enum sim_translation { SIM_IN_FIRST_TLB, SIM_IN_SECOND_TLB, SIM_PAGE_WALK };

/* The TLB must be zeroed. */
void sim_tlb_init(struct sim_tlb *tlb, struct cache_shape last_level);
void sim_tlb_free(struct sim_tlb *tlb);
void sim_huge_pages_set(struct sim_huge_pages *pages, uint64_t start, uint64_t end, bool huge);

static inline uint32_t sim_tlb_index(uint64_t page) {
    return (uint32_t)page * 0x9e3779b1U >> (32 - FIRST_TLB_INDEX_BITS);
}

static inline bool sim_tlb_has(const struct sim_tlb *tlb, uint64_t page) {
    return tlb->first[sim_tlb_index(page)] == page;
}

/* For a page that sim_tlb_has does not find. `page` is in small pages, even within a huge one. */
static inline enum sim_translation sim_tlb_fill(struct sim_tlb *tlb,
                                                const struct sim_huge_pages *pages, uint64_t page,
                                                uint64_t address) {
    uint64_t *oldest = &tlb->queue[tlb->oldest];
    if (sim_tlb_has(tlb, *oldest))
        tlb->first[sim_tlb_index(*oldest)] = 0;
    tlb->first[sim_tlb_index(page)] = *oldest = page;
    tlb->oldest = tlb->oldest + 1 < tlb->queue_size ? tlb->oldest + 1 : 0;

    uint64_t huge = address >> pages->shift;
    if (pages->any && huge < HUGE_PAGES_TRACKED && pages->bits[huge / 64] >> huge % 64 & 1) {
        if (sim_lru_use(&tlb->first_huge, huge))
            return SIM_IN_FIRST_TLB;
        page = huge | 1U << 31; /* above every small page, as both share the second level */
    }
    return sim_lru_use(&tlb->second, page) ? SIM_IN_SECOND_TLB : SIM_PAGE_WALK;
}
