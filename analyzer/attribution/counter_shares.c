#include "analyzer/attribution/counter_shares.h"

#include "core/machine/latency.h"

/* Only to tell which level most of the cost comes from. */
#define L1_HIT_CYCLES 0.2

struct origin {
    const struct code_site *site;
    uint64_t caller; /* or 0, for all */
};

struct portion {
    uint32_t entry, samples;
};

struct counter_shares {
    struct cost_table *cost_table;
    GHashTable *portions; /* a GArray for each origin */
};

static guint origin_hash(const void *key) {
    const struct origin *origin = key;
    return (guint)((GPOINTER_TO_SIZE(origin->site) >> 4) * 31 + origin->caller);
}

static gboolean origin_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct origin)) == 0;
}

static uint64_t first_caller(const struct cost_table *cost_table, uint32_t callers) {
    const struct callers *chain =
        &g_array_index(cost_table->recording->callers, struct callers, callers);
    return chain->count ? chain->addresses[0] : 0;
}

static void count_sample(struct counter_shares *shares, struct origin origin, uint32_t entry) {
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

struct counter_shares *counter_shares_new(struct cost_table *cost_table) {
    struct counter_shares *shares = g_new(struct counter_shares, 1);
    shares->cost_table = cost_table;
    shares->portions =
        g_hash_table_new_full(origin_hash, origin_equal, g_free, (GDestroyNotify)g_array_unref);
    LIST_EACH(index, cost_table->samples) {
        uint32_t entry = cost_table->of_sample[*index];
        if (entry == UNATTRIBUTED)
            continue;
        struct origin origin = {cost_table_at(cost_table, entry)->site, 0};
        count_sample(shares, origin, entry);
        if ((origin.caller =
                 first_caller(cost_table, cost_table_sample(cost_table, *index)->callers)))
            count_sample(shares, origin, entry);
    }
    return shares;
}

void counter_shares_free(struct counter_shares *shares) {
    g_hash_table_unref(shares->portions);
    g_free(shares);
}

static struct cost cost_of(const struct counter_set *counter_set) {
    double accesses = (double)counter_set->accesses, cycles = (double)counter_set->cycles;
    bool writes = counter_set->access & ACCESS_WRITE;
    struct cost cost = {
        .weight = cycles,
        .write_weight = writes ? cycles : 0,
        .reads = writes ? 0 : accesses,
        .writes = writes ? accesses : 0,
        .l1 = (double)counter_set->l1_misses,
        .l2 = (double)counter_set->l2_misses,
        .llc = (double)counter_set->llc_misses,
        .tlb = (double)counter_set->tlb_misses,
        .hitm = (double)counter_set->transfers,
        .conflict = (double)counter_set->conflict_misses,
    };
    cost.estimated = (struct estimates){cost.l1, cost.l2, cost.llc, cost.tlb, cost.hitm};
    cost.by_level[LEVEL_L1] = accesses * L1_HIT_CYCLES;
    cost.by_level[LEVEL_L2] = MAX(cost.l1 - cost.l2, 0) * CYCLES_L2;
    cost.by_level[LEVEL_LLC] = MAX(cost.l2 - cost.llc - cost.hitm, 0) * CYCLES_LLC;
    cost.by_level[LEVEL_DRAM] = cost.llc * CYCLES_DRAM;
    cost.by_level[LEVEL_PEER] = cost.hitm * CYCLES_TRANSFER;
    return cost;
}

uint32_t counter_shares_enter(struct counter_shares *shares, struct resolver *resolver,
                              const struct counter_set *counter_set) {
    struct cost_table *cost_table = shares->cost_table;
    struct access_event event = {counter_set->time,
                                 counter_set->pid,
                                 counter_set->callers,
                                 counter_set->ip,
                                 0,
                                 counter_set->size,
                                 false};
    struct portion largest = {resolver_entry(resolver, &event), 0};
    const struct entry *own = cost_table_at(cost_table, largest.entry);
    struct origin origin = {own->site, first_caller(cost_table, counter_set->callers)};
    GArray *portions = g_hash_table_lookup(shares->portions, &origin);
    origin.caller = 0;
    if (!portions && own->evidence != EVIDENCE_CALLER)
        portions = g_hash_table_lookup(shares->portions, &origin);
    struct cost cost = cost_of(counter_set);
    resolver_spend(resolver, &event, (struct spent){cost.weight, cost.reads, cost.writes});
    if (!portions) {
        cost_add(&cost_table_at(cost_table, largest.entry)->cost, &cost, 1);
        cost_table_at(cost_table, largest.entry)->access |= counter_set->access;
        return largest.entry;
    }
    double samples = 0;
    ARRAY_EACH(struct portion, portion, portions)
        samples += portion->samples;
    ARRAY_EACH(struct portion, portion, portions) {
        cost_add(&cost_table_at(cost_table, portion->entry)->cost, &cost,
                 portion->samples / samples);
        largest = portion->samples > largest.samples ? *portion : largest;
    }
    return largest.entry;
}
