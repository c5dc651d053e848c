#include "analyzer/attribution/ledger.h"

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

struct ledger *ledger_new(const struct recording *recording, struct sites *sites) {
    struct ledger *ledger = g_new(struct ledger, 1);
    *ledger = (struct ledger){
        .recording = recording,
        .sites = sites,
        .entries = g_ptr_array_new_with_free_func(g_free),
        .entry_indices = g_hash_table_new(entry_hash, entry_equal),
        .of_sample = new_unattributed(recording->samples->len),
        .of_touch = new_unattributed(recording->touches->len),
        .of_tally = new_unattributed(recording->tallies->len),
        .time_by_module =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
    };
    return ledger;
}

void ledger_free(struct ledger *ledger) {
    g_hash_table_unref(ledger->entry_indices);
    g_hash_table_unref(ledger->time_by_module);
    g_ptr_array_unref(ledger->entries);
    g_free(ledger->of_sample);
    g_free(ledger->of_touch);
    g_free(ledger->of_tally);
    g_free(ledger->samples.items);
    g_free(ledger->grouped_samples);
    g_free(ledger);
}

uint32_t ledger_entry(struct ledger *ledger, const struct entry *key) {
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(ledger->entry_indices, key));
    if (!number) {
        struct entry *entry = g_new(struct entry, 1);
        *entry = (struct entry){key->site,     key->shown,     key->label,
                                key->evidence, key->in_global, .in_kernel = key->in_kernel};
        g_ptr_array_add(ledger->entries, entry);
        number = ledger->entries->len;
        g_hash_table_insert(ledger->entry_indices, entry, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

void ledger_add_time(struct ledger *ledger, const struct module_files *module, uint64_t address,
                     uint64_t weight) {
    GHashTable *times = g_hash_table_lookup(ledger->time_by_module, module);
    if (!times)
        g_hash_table_insert(ledger->time_by_module, (void *)module,
                            times = g_hash_table_new_full(NULL, NULL, NULL, g_free));
    double *time = g_hash_table_lookup(times, GSIZE_TO_POINTER(address));
    if (!time)
        g_hash_table_insert(times, GSIZE_TO_POINTER(address), time = g_new0(double, 1));
    *time += (double)weight;
}

double ledger_time_at(const struct ledger *ledger, const struct module_files *module,
                      uint64_t address) {
    GHashTable *times = g_hash_table_lookup(ledger->time_by_module, module);
    const double *time = times ? g_hash_table_lookup(times, GSIZE_TO_POINTER(address)) : NULL;
    return time ? *time : 0;
}

double ledger_time_in(const struct ledger *ledger, const struct module_files *module) {
    GHashTable *times = g_hash_table_lookup(ledger->time_by_module, module);
    g_autoptr(GList) all = times ? g_hash_table_get_values(times) : NULL;
    double sum = 0;
    for (const GList *time = all; time; time = time->next)
        sum += *(const double *)time->data;
    return sum;
}

void ledger_group(struct ledger *ledger) {
    uint32_t *next = ledger->grouped_samples = g_new(uint32_t, ledger->samples.count + 1);
    LIST_EACH(sample, ledger->samples)
        if (ledger->of_sample[*sample] != UNATTRIBUTED)
            ledger_at(ledger, ledger->of_sample[*sample])->samples.count++;
    for (guint i = 0; i < ledger->entries->len; i++) {
        struct entry *entry = ledger_at(ledger, i);
        entry->samples.items = next;
        next += entry->samples.count;
        entry->samples.count = 0;
    }
    LIST_EACH(sample, ledger->samples) {
        if (ledger->of_sample[*sample] == UNATTRIBUTED)
            continue;
        struct entry *entry = ledger_at(ledger, ledger->of_sample[*sample]);
        entry->samples.items[entry->samples.count++] = *sample;
    }
}
