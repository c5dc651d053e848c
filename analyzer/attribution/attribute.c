#include "analyzer/attribution/attribute.h"

#include "analyzer/attribution/counter_shares.h"
#include "analyzer/attribution/dynamic_classes.h"
#include "analyzer/attribution/neighbourhood.h"
#include "analyzer/attribution/refaults.h"
#include "core/profile/data_source.h"

enum { SAMPLES_BETWEEN_REPORTS = 1024 };

static int by_time(const void *a, const void *b, void *cost_table) {
    return COMPARE(cost_table_sample(cost_table, *(const uint32_t *)a)->time,
                   cost_table_sample(cost_table, *(const uint32_t *)b)->time);
}

static void select_samples(struct cost_table *cost_table, const struct sample_filter *filter) {
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    uint32_t count = cost_table->recording->samples->len;
    uint64_t latest = 0;
    bool sorted = true;
    cost_table->samples.items = g_new0(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const struct sample *sample = cost_table_sample(cost_table, i);
        if (!filter_passes(filter, sample->time, sample->pid, sample->tid))
            continue;
        cost_table->samples.items[cost_table->samples.count++] = i;
        g_hash_table_add(threads, GUINT_TO_POINTER(sample->tid));
        sorted &= sample->time >= latest;
        latest = sample->time;
    }
    if (!sorted)
        g_qsort_with_data(cost_table->samples.items, (int)cost_table->samples.count,
                          sizeof(uint32_t), by_time, cost_table);
    cost_table->threads = g_hash_table_size(threads);
}

static void attribute_sample(struct cost_table *cost_table, struct resolver *resolver,
                             uint32_t index) {
    const struct sample *sample = cost_table_sample(cost_table, index);
    enum source source = cost_table->recording->run.source;
    struct access_event event = {sample->time,
                                 sample->pid,
                                 sample->callers,
                                 sample->ip,
                                 sample->flags & SAMPLE_NEXT_ADDRESS ? 0 : sample->address,
                                 sample->size,
                                 sample->flags & SAMPLE_IN_KERNEL};
    cost_table->run_weight += (double)sample->weight;
    if (sample->flags & SAMPLE_UNDECIDED)
        cost_table->undecided_weight += (double)sample->weight;
    if (event.in_kernel)
        cost_table->kernel_weight += (double)sample->weight;
    if (source == SOURCE_TIMER)
        resolver_spend(resolver, &event, (struct spent){.time = (double)sample->weight});
    if (source == SOURCE_HARDWARE || (sample->access && !event.in_kernel))
        cost_table->of_sample[index] = resolver_entry(resolver, &event);
}

static void add_hardware_cost(struct cost *cost, const struct sample *sample) {
    struct data_source decoded = data_source_decode(sample->data_source);
    struct misses misses = {0};
    data_source_count(sample->data_source, &misses);
    cost->l1 += (double)misses.l1, cost->l2 += (double)misses.l2, cost->llc += (double)misses.llc;
    cost->tlb += (double)misses.tlb, cost->hitm += (double)misses.hitm;
    /* Format 1 has the period only within the weight of a load. */
    double period = (double)(sample->period ?: MAX(sample->weight / MAX(sample->latency, 1), 1));
    estimates_add(&cost->estimated,
                  (struct estimates){(double)misses.l1, (double)misses.l2, (double)misses.llc,
                                     (double)misses.tlb, (double)misses.hitm},
                  period);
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

static void attribute_touches(struct cost_table *cost_table, struct resolver *resolver,
                              const struct sample_filter *filter) {
    const struct recording *recording = cost_table->recording;
    for (guint i = 0; i < recording->touches->len; i++) {
        const struct touch *touch = &g_array_index(recording->touches, struct touch, i);
        const struct burst *burst = &g_array_index(recording->bursts, struct burst, touch->burst);
        struct access_event event = {burst->time + burst->duration,
                                     touch->pid,
                                     touch->callers,
                                     touch->ip,
                                     touch->address,
                                     touch->size,
                                     false};
        if (!filter_passes(filter, burst->time, touch->pid, touch->tid))
            continue;
        cost_table->of_touch[i] = resolver_entry(resolver, &event);
        cost_table_at(cost_table, cost_table->of_touch[i])->access |= touch->access;
    }
}

static void attribute_faults(struct cost_table *cost_table, struct resolver *resolver,
                             const struct sample_filter *filter) {
    g_autofree float *repeated = refaults_find(cost_table->recording);
    const float *part = repeated;
    ARRAY_EACH(const struct sample, fault, cost_table->recording->faults) {
        struct access_event event = {fault->time,    fault->pid,  fault->callers, fault->ip,
                                     fault->address, fault->size, false};
        if (filter_passes(filter, fault->time, fault->pid, fault->tid))
            resolver_fault(resolver, &event, (double)fault->period, *part);
        part++;
    }
}

static void attribute_hit(struct cost_table *cost_table, struct resolver *resolver,
                          uint32_t index) {
    const struct hit *hit = cost_table_hit(cost_table, index);
    struct access_event event = {hit->time,    hit->pid, hit->callers, hit->ip,
                                 hit->address, 0,        false};
    uint32_t number = resolver_entry(resolver, &event);
    struct entry *entry = cost_table_at(cost_table, number);
    const struct code_site *site = entry->site;
    if (site->instruction == NONE)
        return;
    cost_table->of_hit[index] = number;
    entry->access |= site->routine->function->instructions.items[site->instruction].memory.access;
    rates_add_hit(cost_table->rates, (struct linked_address){site->module, site->address},
                  resolver_link(resolver, hit->pid, hit->time, hit->loop), hit);
    if (hit->vtable)
        cost_table->class_of_hit[index] = dynamic_class_at(
            cost_table->classes, resolver_link_data(resolver, hit->pid, hit->time, hit->vtable));
}

/* Paths and paces are sums over threads and spans of time, and give rates, so they are not
 * filtered. */
static void attribute_bursts(struct cost_table *cost_table, struct resolver *resolver,
                             const struct sample_filter *filter) {
    const struct recording *recording = cost_table->recording;
    for (uint32_t i = 0; i < recording->hits->len; i++) {
        const struct hit *hit = cost_table_hit(cost_table, i);
        if (filter_passes(filter, hit->time, hit->pid, hit->tid))
            attribute_hit(cost_table, resolver, i);
    }
    ARRAY_EACH(const struct path, path, recording->paths)
        rates_add_path(cost_table->rates,
                       resolver_link(resolver, path->pid, path->time, path->block), path);
    ARRAY_EACH(const struct pace, pace, recording->paces)
        rates_add_pace(cost_table->rates,
                       resolver_link(resolver, pace->pid, pace->time, pace->loop),
                       resolver_link(resolver, pace->pid, pace->time, pace->outer), pace);
}

bool attribute_all(struct cost_table *cost_table, struct modules *modules,
                   const struct sample_filter *filter, const struct progress *progress) {
    const struct recording *recording = cost_table->recording;
    SCOPED(resolver) resolver = resolver_new(cost_table, modules);
    select_samples(cost_table, filter);
    attribute_faults(cost_table, resolver, filter);
    for (size_t i = 0; i < cost_table->samples.count; i++) {
        if (i % SAMPLES_BETWEEN_REPORTS == 0 && progress && progress->report &&
            !progress->report(progress->context, (double)i / (double)cost_table->samples.count))
            return false;
        attribute_sample(cost_table, resolver, cost_table->samples.items[i]);
    }
    neighbourhood_name(cost_table);
    LIST_EACH(index, cost_table->samples)
        if (cost_table->of_sample[*index] != UNATTRIBUTED)
            add_sample_cost(cost_table_at(cost_table, cost_table->of_sample[*index]),
                            cost_table_sample(cost_table, *index), recording->run.source);
    attribute_touches(cost_table, resolver, filter);
    attribute_bursts(cost_table, resolver, filter);

    SCOPED(counter_shares)
    shares = recording->counter_sets->len ? counter_shares_new(cost_table) : NULL;
    for (guint i = 0; i < recording->counter_sets->len; i++) {
        const struct counter_set *counter_set =
            &g_array_index(recording->counter_sets, struct counter_set, i);
        if (filter_passes_thread(filter, counter_set->pid, counter_set->tid))
            cost_table->of_counter_set[i] = counter_shares_enter(shares, resolver, counter_set);
    }
    cost_table_group(cost_table);
    return true;
}
