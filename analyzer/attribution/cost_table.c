#include "analyzer/attribution/cost_table.h"

#include "analyzer/attribution/allocators.h"
#include "analyzer/attribution/dynamic_classes.h"

void cost_add(struct cost *sum, const struct cost *cost, double part) {
    sum->weight += part * cost->weight;
    sum->write_weight += part * cost->write_weight;
    sum->samples += part * cost->samples;
    sum->reads += part * cost->reads;
    sum->writes += part * cost->writes;
    sum->latency += part * cost->latency;
    sum->timed_loads += part * cost->timed_loads;
    sum->l1 += part * cost->l1;
    sum->l2 += part * cost->l2;
    sum->llc += part * cost->llc;
    sum->tlb += part * cost->tlb;
    sum->hitm += part * cost->hitm;
    sum->conflict += part * cost->conflict;
    estimates_add(&sum->estimated, cost->estimated, part);
    for (int level = 0; level < LEVEL_COUNT; level++)
        sum->by_level[level] += part * cost->by_level[level];
}

static guint entry_hash(const void *key) {
    const struct entry *entry = key;
    size_t mixed = (GPOINTER_TO_SIZE(entry->site) * 31 + GPOINTER_TO_SIZE(entry->shown)) * 31 +
                   GPOINTER_TO_SIZE(entry->label);
    return (guint)(mixed >> 4);
}

static gboolean entry_equal(const void *a, const void *b) {
    const struct entry *left = a, *right = b;
    return left->site == right->site && left->shown == right->shown &&
           left->label == right->label && left->evidence == right->evidence &&
           left->in_global == right->in_global && left->in_kernel == right->in_kernel;
}

static uint32_t *new_unattributed(size_t count) {
    return memset(g_new(uint32_t, count + 1), 0xff, (count + 1) * sizeof(uint32_t));
}

struct cost_table *cost_table_new(const struct recording *recording, struct sites *sites) {
    struct cost_table *cost_table = g_new(struct cost_table, 1);
    *cost_table = (struct cost_table){
        .recording = recording,
        .sites = sites,
        .entries = g_ptr_array_new_with_free_func(g_free),
        .entry_indices = g_hash_table_new(entry_hash, entry_equal),
        .of_sample = new_unattributed(recording->samples->len),
        .of_touch = new_unattributed(recording->touches->len),
        .of_counter_set = new_unattributed(recording->counter_sets->len),
        .of_hit = new_unattributed(recording->hits->len),
        .class_of_hit = g_new0(const struct dynamic_class *, recording->hits->len + 1),
        .classes = dynamic_classes_new(),
        .rates = rates_new(recording->run.frequency),
        .allocators = allocators_new(),
        .time_by_module =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
    };
    return cost_table;
}

void cost_table_free(struct cost_table *cost_table) {
    g_hash_table_unref(cost_table->entry_indices);
    g_hash_table_unref(cost_table->time_by_module);
    g_ptr_array_unref(cost_table->entries);
    g_free(cost_table->of_sample);
    g_free(cost_table->of_touch);
    g_free(cost_table->of_counter_set);
    g_free(cost_table->of_hit);
    g_free(cost_table->class_of_hit);
    g_hash_table_unref(cost_table->classes);
    rates_free(cost_table->rates);
    allocators_free(cost_table->allocators);
    g_free(cost_table->grouped_hits);
    g_free(cost_table->samples.items);
    g_free(cost_table->grouped_samples);
    g_free(cost_table);
}

uint32_t cost_table_entry(struct cost_table *cost_table, const struct entry *key) {
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(cost_table->entry_indices, key));
    if (!number) {
        struct entry *entry = g_new(struct entry, 1);
        *entry = (struct entry){key->site,     key->shown,     key->label,
                                key->evidence, key->in_global, .in_kernel = key->in_kernel};
        g_ptr_array_add(cost_table->entries, entry);
        number = cost_table->entries->len;
        g_hash_table_insert(cost_table->entry_indices, entry, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

void cost_table_spend(struct cost_table *cost_table, const struct module_files *module,
                      uint64_t address, struct spent spent) {
    GHashTable *times = g_hash_table_lookup(cost_table->time_by_module, module);
    if (!times)
        g_hash_table_insert(cost_table->time_by_module, (void *)module,
                            times = g_hash_table_new_full(NULL, NULL, NULL, g_free));
    struct spent *sum = g_hash_table_lookup(times, GSIZE_TO_POINTER(address));
    if (!sum)
        g_hash_table_insert(times, GSIZE_TO_POINTER(address), sum = g_new0(struct spent, 1));
    sum->time += spent.time;
    sum->reads += spent.reads;
    sum->writes += spent.writes;
}

struct spent cost_table_spent_at(const struct cost_table *cost_table,
                                 const struct module_files *module, uint64_t address) {
    GHashTable *times = g_hash_table_lookup(cost_table->time_by_module, module);
    const struct spent *spent =
        times ? g_hash_table_lookup(times, GSIZE_TO_POINTER(address)) : NULL;
    return spent ? *spent : (struct spent){0};
}

double cost_table_time_in(const struct cost_table *cost_table, const struct module_files *module) {
    GHashTable *times = g_hash_table_lookup(cost_table->time_by_module, module);
    g_autoptr(GList) all = times ? g_hash_table_get_values(times) : NULL;
    double sum = 0;
    for (const GList *time = all; time; time = time->next)
        sum += ((const struct spent *)time->data)->time;
    return sum;
}

static void group_hits(struct cost_table *cost_table) {
    uint32_t count = cost_table->recording->hits->len;
    uint32_t *next = cost_table->grouped_hits = g_new(uint32_t, count + 1);
    for (uint32_t hit = 0; hit < count; hit++)
        if (cost_table->of_hit[hit] != UNATTRIBUTED)
            cost_table_at(cost_table, cost_table->of_hit[hit])->hits.count++;
    for (guint i = 0; i < cost_table->entries->len; i++) {
        struct entry *entry = cost_table_at(cost_table, i);
        entry->hits.items = next;
        next += entry->hits.count;
        entry->hits.count = 0;
    }
    for (uint32_t hit = 0; hit < count; hit++) {
        if (cost_table->of_hit[hit] == UNATTRIBUTED)
            continue;
        struct entry *entry = cost_table_at(cost_table, cost_table->of_hit[hit]);
        entry->hits.items[entry->hits.count++] = hit;
    }
}

void cost_table_group(struct cost_table *cost_table) {
    group_hits(cost_table);
    uint32_t *next = cost_table->grouped_samples = g_new(uint32_t, cost_table->samples.count + 1);
    LIST_EACH(sample, cost_table->samples)
        if (cost_table->of_sample[*sample] != UNATTRIBUTED)
            cost_table_at(cost_table, cost_table->of_sample[*sample])->samples.count++;
    for (guint i = 0; i < cost_table->entries->len; i++) {
        struct entry *entry = cost_table_at(cost_table, i);
        entry->samples.items = next;
        next += entry->samples.count;
        entry->samples.count = 0;
    }
    LIST_EACH(sample, cost_table->samples) {
        if (cost_table->of_sample[*sample] == UNATTRIBUTED)
            continue;
        struct entry *entry = cost_table_at(cost_table, cost_table->of_sample[*sample]);
        entry->samples.items[entry->samples.count++] = *sample;
    }
}
