/* Picks the access for the next address burst: one that is costly, running now, and least known. */
#pragma once
#include "core/arch/instruction.h"
#include "core/recording/records.h"

/* A loop with more uncertain blocks than the first has none counted. */
enum { TRACED_BLOCKS_MAX = 24, BURSTS_A_BLOCK = 60 };

struct traced_site {
    uint64_t ip;
    uint32_t pid, tid; /* the thread of its latest sample */
    uint64_t seen_at;
    double samples; /* old ones count for less */

    /* Kept by the caller. */
    struct memory_operand operand;
    uint32_t bursts, patience;
    uint32_t blocks_counted, blocks_wanted;
    uint64_t loop, exit; /* its own loop's header and way out, while that is worth timing */
    uint32_t timings;
    uint64_t anchor; /* what the blocks are counted against */
    uint64_t last_address;
    uint32_t still_bursts; /* the latest in a row that showed only that address */
    bool is_refused;
};

struct traced_sites;

struct traced_sites *traced_sites_new(void);
void traced_sites_free(struct traced_sites *sites);

void traced_sites_add(struct traced_sites *sites, const struct sample *sample);
/* Of those sampled since then; NULL if none is worth a burst. It lasts until the next sample. */
struct traced_site *traced_sites_choose(struct traced_sites *sites, uint64_t since);
/* Whether any of the last few hundred samples was at a site that is worth a burst. */
bool traced_sites_want_more(const struct traced_sites *sites);
