#include "analyzer/attribution/attribute.h"

#include "analyzer/attribution/neighbourhood.h"
#include "analyzer/attribution/tallies.h"
#include "core/profile/data_source.h"

enum { SAMPLES_BETWEEN_REPORTS = 1024 };

static int by_time(const void *a, const void *b, void *ledger) {
    return COMPARE(ledger_sample(ledger, *(const uint32_t *)a)->time,
                   ledger_sample(ledger, *(const uint32_t *)b)->time);
}

static void select_samples(struct ledger *ledger, const struct sample_filter *filter) {
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    uint32_t count = ledger->recording->samples->len;
    uint64_t latest = 0;
    bool sorted = true;
    ledger->samples.items = g_new0(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const struct sample *sample = ledger_sample(ledger, i);
        if (!filter_passes(filter, sample->time, sample->pid, sample->tid))
            continue;
        ledger->samples.items[ledger->samples.count++] = i;
        g_hash_table_add(threads, GUINT_TO_POINTER(sample->tid));
        sorted &= sample->time >= latest;
        latest = sample->time;
    }
    if (!sorted)
        g_qsort_with_data(ledger->samples.items, (int)ledger->samples.count, sizeof(uint32_t),
                          by_time, ledger);
    ledger->threads = g_hash_table_size(threads);
}

static void attribute_sample(struct ledger *ledger, struct resolver *resolver, uint32_t index) {
    const struct sample *sample = ledger_sample(ledger, index);
    enum source source = ledger->recording->run.source;
    struct access_event event = {sample->time,
                                 sample->pid,
                                 sample->callers,
                                 sample->ip,
                                 sample->flags & SAMPLE_NEXT_ADDRESS ? 0 : sample->address,
                                 sample->size,
                                 sample->flags & SAMPLE_IN_KERNEL};
    ledger->run_weight += (double)sample->weight;
    if (sample->flags & SAMPLE_UNDECIDED)
        ledger->undecided_weight += (double)sample->weight;
    if (event.in_kernel)
        ledger->kernel_weight += (double)sample->weight;
    else if (source == SOURCE_TIMER)
        resolver_add_time(resolver, &event, sample->weight);
    if (source == SOURCE_HARDWARE || (sample->access && !event.in_kernel))
        ledger->of_sample[index] = resolver_entry(resolver, &event);
}

static void add_hardware_cost(struct cost *cost, const struct sample *sample) {
    struct data_source decoded = data_source_decode(sample->data_source);
    struct misses misses = {0};
    data_source_count(sample->data_source, &misses);
    cost->l1 += (double)misses.l1, cost->l2 += (double)misses.l2, cost->llc += (double)misses.llc;
    cost->tlb += (double)misses.tlb, cost->hitm += (double)misses.hitm;
    cost->by_level[decoded.level] += (double)sample->weight;
    cost->reads += decoded.operation == OPERATION_LOAD;
    cost->writes += decoded.operation == OPERATION_STORE;
    if (decoded.operation == OPERATION_LOAD && sample->latency)
        cost->latency += sample->latency, cost->timed_loads++;
}

static void add_sample_cost(struct entry *entry, const struct sample *sample, enum source source) {
    struct cost *cost = &entry->cost;
    bool writes = sample->access & ACCESS_WRITE;
    entry->access |= sample->access;
    cost->samples++;
    cost->weight += (double)sample->weight;
    cost->write_weight += writes ? (double)sample->weight : 0;
    if (source == SOURCE_HARDWARE)
        add_hardware_cost(cost, sample);
    else if (source == SOURCE_TIMER)
        cost->reads += !writes, cost->writes += writes;
}

static void attribute_touches(struct ledger *ledger, struct resolver *resolver,
                              const struct sample_filter *filter) {
    const struct recording *recording = ledger->recording;
    for (guint i = 0; i < recording->touches->len; i++) {
        const struct touch *touch = &g_array_index(recording->touches, struct touch, i);
        const struct burst *burst = &g_array_index(recording->bursts, struct burst, touch->burst);
        struct access_event event = {burst->time + burst->duration,
                                     burst->pid,
                                     touch->callers,
                                     touch->ip,
                                     touch->address,
                                     touch->size,
                                     false};
        if (!filter_passes(filter, burst->time, burst->pid, touch->tid))
            continue;
        ledger->of_touch[i] = resolver_entry(resolver, &event);
        ledger_at(ledger, ledger->of_touch[i])->access |= touch->access;
    }
}

bool attribute_all(struct ledger *ledger, struct modules *modules,
                   const struct sample_filter *filter, const struct progress *progress) {
    const struct recording *recording = ledger->recording;
    SCOPED(resolver) resolver = resolver_new(ledger, modules);
    select_samples(ledger, filter);
    for (size_t i = 0; i < ledger->samples.count; i++) {
        if (i % SAMPLES_BETWEEN_REPORTS == 0 && progress && progress->report &&
            !progress->report(progress->context, (double)i / (double)ledger->samples.count))
            return false;
        attribute_sample(ledger, resolver, ledger->samples.items[i]);
    }
    neighbourhood_name(ledger);
    LIST_EACH(index, ledger->samples)
        if (ledger->of_sample[*index] != UNATTRIBUTED)
            add_sample_cost(ledger_at(ledger, ledger->of_sample[*index]),
                            ledger_sample(ledger, *index), recording->run.source);
    attribute_touches(ledger, resolver, filter);

    SCOPED(tally_shares) shares = recording->tallies->len ? tally_shares_new(ledger) : NULL;
    for (guint i = 0; i < recording->tallies->len; i++) {
        const struct tally *tally = &g_array_index(recording->tallies, struct tally, i);
        if (filter_passes_thread(filter, tally->pid, tally->tid))
            ledger->of_tally[i] = tally_enter(shares, resolver, tally);
    }
    ledger_group(ledger);
    return true;
}
