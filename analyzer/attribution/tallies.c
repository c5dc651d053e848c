#include "analyzer/attribution/tallies.h"

/* Only to tell which level most of the cost comes from. */
enum { L2_CYCLES = 10, LLC_CYCLES = 40, DRAM_CYCLES = 200, PEER_CYCLES = 80 };
#define L1_HIT_CYCLES 0.2

struct origin {
    const struct code_site *site;
    uint64_t caller; /* or 0, for all */
};

struct portion {
    uint32_t entry, samples;
};

struct tally_shares {
    struct ledger *ledger;
    GHashTable *portions; /* a GArray for each origin */
};

static guint origin_hash(const void *key) {
    const struct origin *origin = key;
    return (guint)((GPOINTER_TO_SIZE(origin->site) >> 4) * 31 + origin->caller);
}

static gboolean origin_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct origin)) == 0;
}

static uint64_t first_caller(const struct ledger *ledger, uint32_t callers) {
    const struct callers *chain =
        &g_array_index(ledger->recording->callers, struct callers, callers);
    return chain->count ? chain->addresses[0] : 0;
}

static void count_sample(struct tally_shares *shares, struct origin origin, uint32_t entry) {
    GArray *portions = g_hash_table_lookup(shares->portions, &origin);
    if (!portions)
        g_hash_table_insert(shares->portions, g_memdup2(&origin, sizeof origin),
                            portions = g_array_new(false, false, sizeof(struct portion)));
    ARRAY_EACH(struct portion, portion, portions) {
        if (portion->entry == entry) {
            portion->samples++;
            return;
        }
    }
    struct portion first = {entry, 1};
    g_array_append_val(portions, first);
}

struct tally_shares *tally_shares_new(struct ledger *ledger) {
    struct tally_shares *shares = g_new(struct tally_shares, 1);
    shares->ledger = ledger;
    shares->portions =
        g_hash_table_new_full(origin_hash, origin_equal, g_free, (GDestroyNotify)g_array_unref);
    LIST_EACH(index, ledger->samples) {
        uint32_t entry = ledger->of_sample[*index];
        if (entry == UNATTRIBUTED)
            continue;
        struct origin origin = {ledger_at(ledger, entry)->site, 0};
        count_sample(shares, origin, entry);
        if ((origin.caller = first_caller(ledger, ledger_sample(ledger, *index)->callers)))
            count_sample(shares, origin, entry);
    }
    return shares;
}

void tally_shares_free(struct tally_shares *shares) {
    g_hash_table_unref(shares->portions);
    g_free(shares);
}

static struct cost cost_of(const struct tally *tally) {
    double accesses = (double)tally->accesses, cycles = (double)tally->cycles;
    bool writes = tally->access & ACCESS_WRITE;
    struct cost cost = {
        .weight = cycles,
        .write_weight = writes ? cycles : 0,
        .reads = writes ? 0 : accesses,
        .writes = writes ? accesses : 0,
        .l1 = (double)tally->l1_misses,
        .l2 = (double)tally->l2_misses,
        .llc = (double)tally->llc_misses,
        .tlb = (double)tally->tlb_misses,
        .hitm = (double)tally->transfers,
        .conflict = (double)tally->conflict_misses,
    };
    cost.by_level[LEVEL_L1] = accesses * L1_HIT_CYCLES;
    cost.by_level[LEVEL_L2] = MAX(cost.l1 - cost.l2, 0) * L2_CYCLES;
    cost.by_level[LEVEL_LLC] = MAX(cost.l2 - cost.llc - cost.hitm, 0) * LLC_CYCLES;
    cost.by_level[LEVEL_DRAM] = cost.llc * DRAM_CYCLES;
    cost.by_level[LEVEL_PEER] = cost.hitm * PEER_CYCLES;
    return cost;
}

uint32_t tally_enter(struct tally_shares *shares, struct resolver *resolver,
                     const struct tally *tally) {
    struct ledger *ledger = shares->ledger;
    struct access_event event = {tally->time, tally->pid,  tally->callers, tally->ip,
                                 0,           tally->size, false};
    struct portion largest = {resolver_entry(resolver, &event), 0};
    const struct entry *own = ledger_at(ledger, largest.entry);
    struct origin origin = {own->site, first_caller(ledger, tally->callers)};
    GArray *portions = g_hash_table_lookup(shares->portions, &origin);
    origin.caller = 0;
    if (!portions && own->evidence != EVIDENCE_CALLER)
        portions = g_hash_table_lookup(shares->portions, &origin);
    struct cost cost = cost_of(tally);
    resolver_add_time(resolver, &event, tally->cycles);
    if (!portions) {
        cost_add(&ledger_at(ledger, largest.entry)->cost, &cost, 1);
        ledger_at(ledger, largest.entry)->access |= tally->access;
        return largest.entry;
    }
    double samples = 0;
    ARRAY_EACH(struct portion, portion, portions)
        samples += portion->samples;
    ARRAY_EACH(struct portion, portion, portions) {
        cost_add(&ledger_at(ledger, portion->entry)->cost, &cost, portion->samples / samples);
        largest = portion->samples > largest.samples ? *portion : largest;
    }
    return largest.entry;
}
