#include "probe/sources/sim/model/usage.h"

#include "core/machine/latency.h"

#include <stdlib.h>

enum {
    CALLERS_A_SITE = 16,

    /* Sites share this many samples in proportion to their weight. */
    SAMPLE_BUDGET = 100000,
    SAMPLES_MAX = 4096,
    SAMPLES_FIRST_ROOM = 2,
    LEVEL_MAX = 30,
    /* Added to the run's weight, so that start-up does not spend the budget. */
    WEIGHT_FLOOR = 20000000,
};

struct sim_sample {
    uint64_t address, time;
    int32_t stride;
    struct callers callers;
};

struct sim_misses *sim_usage_misses_under(struct sim_usage *usage, uint64_t caller) {
    struct sim_misses **link = &usage->misses;
    uint32_t passed = 0;
    for (; *link && (*link)->caller != caller; link = &(*link)->next)
        passed++;
    struct sim_misses *misses = *link;
    if (misses) {
        *link = misses->next;
    } else if (passed >= CALLERS_A_SITE && caller) {
        return sim_usage_misses_under(usage, 0);
    } else {
        misses = sim_allocate(1, sizeof *misses);
        misses->caller = caller;
    }
    misses->next = usage->misses;
    return usage->misses = misses;
}

static uint64_t atomic_cycles(const struct sim_site *site, uint64_t accesses) {
    return site->access & ACCESS_ATOMIC ? accesses * CYCLES_ATOMIC : 0;
}

/* How many samples the site deserves so far. */
static uint32_t sample_quota(const struct sim_machine *machine, const struct sim_usage *usage,
                             uint64_t accesses) {
    uint64_t weight = accesses;
    for (const struct sim_misses *misses = usage->misses; misses; misses = misses->next)
        weight += misses->cycles;
    uint64_t quota = 1 + weight / ((machine->weight + WEIGHT_FLOOR) / SAMPLE_BUDGET);
    return quota < SAMPLES_MAX ? quota : SAMPLES_MAX;
}

/* Halving the samples and the rate together keeps every access equally likely to be sampled. */
static void make_room(struct sim_machine *machine, struct sim_usage *usage) {
    uint32_t count = usage->sample_count;
    if (count < 2 * sample_quota(machine, usage, usage->scheduled)) {
        usage->sample_capacity *= 2;
        usage->samples =
            sim_enlarge(usage->samples, count, usage->sample_capacity, sizeof *usage->samples);
        return;
    }
    usage->sample_count /= 2;
    for (uint32_t i = 0; i < usage->sample_count; i++)
        usage->samples[i] = usage->samples[2 * i + sim_random(machine, 2)];
    usage->level += usage->level < LEVEL_MAX;
}

static void take_sample(struct sim_machine *machine, struct sim_site *site, uint64_t address) {
    struct sim_usage *usage = site->usage;
    int64_t step = address - site->trail.last;
    bool steady = step == (int64_t)(site->trail.last - site->trail.before_last);
    usage->samples[usage->sample_count++] = (struct sim_sample){
        .address = address,
        .time = machine->time,
        .stride = steady && step == (int32_t)step ? step : 0,
        .callers = sim_thread_callers(machine->running),
    };
    if (usage->sample_count == usage->sample_capacity)
        make_room(machine, usage);
    /* A random gap cannot fall into step with a loop. */
    site->trail.countdown = 1 + sim_random(machine, (2U << usage->level) - 1);
    usage->scheduled += site->trail.countdown;
}

static void lend(struct sim_machine *machine, struct sim_site *site) {
    struct sim_table *usages = &machine->running->usages;
    struct sim_usage *usage = sim_table_get(usages, (uintptr_t)site);
    if (!usage) {
        usage = sim_allocate(1, sizeof *usage);
        *usage = (struct sim_usage){
            .site = site,
            .trail.countdown = 1,
            .time = machine->time,
            .scheduled = 1,
            .sample_capacity = SAMPLES_FIRST_ROOM,
            .samples = sim_allocate(SAMPLES_FIRST_ROOM, sizeof *usage->samples),
        };
        sim_table_set(usages, (uintptr_t)site, usage);
    }
    site->usage = usage;
    site->trail = usage->trail;
    site->next_lent = machine->lent;
    machine->lent = site;
}

void sim_usage_due(struct sim_machine *machine, struct sim_site *site, uint64_t address) {
    if (!site->usage) {
        lend(machine, site);
        if (--site->trail.countdown)
            return;
    }
    take_sample(machine, site, address);
}

void sim_usage_recall(struct sim_machine *machine) {
    for (struct sim_site *site = machine->lent; site; site = site->next_lent) {
        site->usage->trail = site->trail;
        site->usage = NULL;
        site->trail.countdown = 1;
    }
    machine->lent = NULL;
}

static void put_counter_sets(struct sim_machine *machine, uint32_t tid,
                             const struct sim_usage *usage, uint64_t accesses) {
    const struct sim_site *site = usage->site;
    const struct counter_set blank = {.time = usage->time,
                                      .ip = site->ip,
                                      .tid = tid,
                                      .size = site->size,
                                      .access = site->access};
    struct record record = {RECORD_COUNTER_SET, .counter_set = blank};
    record.counter_set.accesses = accesses;
    record.counter_set.cycles = atomic_cycles(site, accesses);
    machine->output.put(machine->output.context, &record, &(struct callers){0});

    for (const struct sim_misses *misses = usage->misses; misses; misses = misses->next) {
        record.counter_set = blank;
        record.counter_set.l1_misses = misses->l1;
        record.counter_set.l2_misses = misses->l2;
        record.counter_set.llc_misses = misses->llc;
        record.counter_set.tlb_misses = misses->tlb;
        record.counter_set.conflict_misses = misses->conflicts;
        record.counter_set.transfers = misses->transfers;
        record.counter_set.bytes_fetched = misses->lines_fetched << machine->line_shift;
        record.counter_set.bytes_used = misses->granules_used << machine->granule_shift;
        record.counter_set.cycles = misses->cycles;
        struct callers caller = {misses->caller != 0, {misses->caller}};
        machine->output.put(machine->output.context, &record, &caller);
    }
}

static void put_samples(struct sim_machine *machine, uint32_t tid, const struct sim_usage *usage,
                        uint32_t wanted) {
    const struct sim_site *site = usage->site;
    for (uint32_t i = 0; i < usage->sample_count; i++) {
        if (sim_random(machine, usage->sample_count - i) >= wanted)
            continue;
        wanted--;
        const struct sim_sample *kept = &usage->samples[i];
        struct record record = {RECORD_SAMPLE, .sample = {
                                                   .time = kept->time,
                                                   .raw_ip = site->ip,
                                                   .ip = site->ip,
                                                   .address = kept->address,
                                                   .stride = kept->stride,
                                                   .tid = tid,
                                                   .size = site->size,
                                                   .access = site->access,
                                               }};
        machine->output.put(machine->output.context, &record, &kept->callers);
    }
}

static void settle_lines(struct sim_thread *thread) {
    for (uint32_t i = 0; i < thread->l1.slot_count; i++)
        sim_slot_settle(&thread->l1.slots[i]);
}

void sim_usage_put_all(struct sim_machine *machine, struct sim_thread *thread) {
    settle_lines(thread);
    SIM_TABLE_EACH(entry, &thread->usages) {
        const struct sim_usage *usage = entry->value;
        uint64_t accesses = usage->scheduled - usage->trail.countdown;
        put_counter_sets(machine, thread->tid, usage, accesses);
        put_samples(machine, thread->tid, usage, sample_quota(machine, usage, accesses));
    }
}

void sim_usage_drop_all(struct sim_thread *thread) {
    settle_lines(thread);
    SIM_TABLE_EACH(entry, &thread->usages) {
        struct sim_usage *usage = entry->value;
        for (struct sim_misses *misses = usage->misses, *next; misses; misses = next) {
            next = misses->next;
            free(misses);
        }
        free(usage->samples);
    }
    sim_table_free_all(&thread->usages);
}
