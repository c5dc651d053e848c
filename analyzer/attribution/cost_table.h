/* One run's accesses, gathered by where they came from and what they were named. */
#pragma once
#include "analyzer/attribution/attribution.h"
#include "analyzer/attribution/rates.h"
#include "analyzer/naming/sites.h"
#include "core/base/progress.h"
#include "core/profile/profile.h"
#include "core/recording/filter.h"
#include "core/recording/recording.h"

/* Counts are doubles, as one access may be shared among several fields. */
struct cost {
    double weight, write_weight;
    double samples, reads, writes;
    double latency, timed_loads;
    double l1, l2, llc, tlb, hitm, conflict;
    struct estimates estimated;   /* unless the source is the timer */
    double by_level[LEVEL_COUNT]; /* weight, where the source tells the level */
};

void cost_add(struct cost *sum, const struct cost *cost, double part);

/* The accesses of one instruction that got one name. */
struct entry {
    const struct code_site *site;
    const struct code_site *shown; /* the site, or the user's call into the library that has it */
    const struct label *label;     /* NULL if unnamed */
    enum evidence evidence;
    bool in_global, in_kernel;

    uint8_t access;
    struct cost cost;
    LIST(uint32_t) samples; /* in time order */
    LIST(uint32_t) hits;    /* likewise */
};

struct cost_table {
    const struct recording *recording;
    struct sites *sites;
    GPtrArray *entries;
    GHashTable *entry_indices;
    uint32_t *of_sample, *of_touch, *of_counter_set, *of_hit; /* into `entries`, or UNATTRIBUTED */
    LIST(uint32_t) samples; /* those that pass the filter, in time order */
    uint32_t *grouped_samples, *grouped_hits;
    const struct dynamic_class **class_of_hit; /* each may be NULL */
    GHashTable *classes;                       /* owns them */
    struct rates *rates;
    struct allocators *allocators;
    GHashTable *time_by_module; /* of every sample, memory or not; see cost_table_spent_at */
    double run_weight, kernel_weight, undecided_weight;
    uint32_t threads;
};

struct cost_table *cost_table_new(const struct recording *recording, struct sites *sites);
void cost_table_free(struct cost_table *cost_table);
DEFINE_SCOPED(cost_table, cost_table_free)

/* The entry whose first six members are those of `key`; it is added if need be. */
uint32_t cost_table_entry(struct cost_table *cost_table, const struct entry *key);

/* What went to one instruction, whether or not at a memory access. */
struct spent {
    double time;
    double reads, writes; /* sim: how often it did each */
};

void cost_table_spend(struct cost_table *cost_table, const struct module_files *module,
                      uint64_t address, struct spent spent);
struct spent cost_table_spent_at(const struct cost_table *cost_table,
                                 const struct module_files *module, uint64_t address);
double cost_table_time_in(const struct cost_table *cost_table, const struct module_files *module);
/* Fills each entry's samples and hits, once they are all attributed. */
void cost_table_group(struct cost_table *cost_table);

static inline struct entry *cost_table_at(const struct cost_table *cost_table, uint32_t index) {
    return cost_table->entries->pdata[index];
}

static inline const struct hit *cost_table_hit(const struct cost_table *cost_table,
                                               uint32_t index) {
    return &g_array_index(cost_table->recording->hits, struct hit, index);
}

static inline const struct sample *cost_table_sample(const struct cost_table *cost_table,
                                                     uint32_t index) {
    return &g_array_index(cost_table->recording->samples, struct sample, index);
}
