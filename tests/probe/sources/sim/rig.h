/* A machine for tests to drive by hand, and what it has put out. */
#pragma once
#include "core/base/list.h"
#include "core/recording/recording.h"
#include "probe/sources/sim/model/model.h"
#include "tests/support/unit.h"

enum { KB = 1024, MB = KB * KB, LINE = 64, PAGE = 4 * KB, HEAP = 256 * MB, FIRST_TID = 100 };

static const struct geometry SMALL_MACHINE = {LINE,          PAGE,         {32 * KB, 8},
                                              {256 * KB, 8}, {2 * MB, 16}, {1536, 12}};

struct rig {
    struct sim_machine *machine;
    struct sim_thread *first;
    struct recording *recording;
};

static inline void rig_keep(void *context, const struct record *given,
                            const struct callers *callers) {
    struct recording *recording = context;
    struct record record = *given;
    uint32_t number = callers->count ? recording->callers->len : 0;
    if (number)
        recording_add(recording, &(struct record){RECORD_CALLERS, .callers = *callers});
    if (record.kind == RECORD_SAMPLE)
        record.sample.callers = number;
    if (record.kind == RECORD_COUNTER_SET)
        record.counter_set.callers = number;
    if (record.kind == RECORD_TOUCH) {
        record.touch.callers = number;
        record.touch.burst = recording->bursts->len - 1;
    }
    assert_true(recording_add(recording, &record));
}

/* With one thread, which is running. */
static inline struct rig *rig_new(struct geometry geometry) {
    struct rig *rig = g_new(struct rig, 1);
    rig->recording = recording_new();
    rig->machine = sim_machine_new(&geometry, (struct sim_output){rig_keep, rig->recording});
    rig->first = sim_thread_new(rig->machine, FIRST_TID);
    sim_switch_to(rig->machine, rig->first);
    return rig;
}

static inline void rig_free(struct rig *rig) {
    sim_machine_free(rig->machine);
    recording_free(rig->recording);
    g_free(rig);
}
DEFINE_SCOPED(rig, rig_free)

static inline void rig_run(struct rig *rig, struct sim_instruction instruction, uint64_t address) {
    sim_run(rig->machine, &(struct sim_access){address, sim_site_of(rig->machine, instruction)}, 1);
}

static inline void rig_read(struct rig *rig, uint64_t ip, uint64_t address, uint16_t size) {
    rig_run(rig, (struct sim_instruction){.ip = ip, .access = ACCESS_READ, .size = size}, address);
}

static inline void rig_write(struct rig *rig, uint64_t ip, uint64_t address, uint16_t size) {
    rig_run(rig, (struct sim_instruction){.ip = ip, .access = ACCESS_WRITE, .size = size}, address);
}

static inline void rig_sweep(struct rig *rig, uint64_t ip, uint64_t count, uint64_t stride,
                             int passes) {
    for (int pass = 0; pass < passes; pass++)
        for (uint64_t i = 0; i < count; i++)
            rig_read(rig, ip, HEAP + i * stride, 8);
}

/* Flushes the machine, and adds up an instruction's counter sets. */
static inline struct counter_set rig_total(struct rig *rig, uint64_t ip) {
    sim_flush(rig->machine);
    struct counter_set total = {0};
    ARRAY_EACH(struct counter_set, counter_set, rig->recording->counter_sets) {
        if (counter_set->ip != ip)
            continue;
        total.accesses += counter_set->accesses;
        total.l1_misses += counter_set->l1_misses;
        total.l2_misses += counter_set->l2_misses;
        total.llc_misses += counter_set->llc_misses;
        total.tlb_misses += counter_set->tlb_misses;
        total.conflict_misses += counter_set->conflict_misses;
        total.transfers += counter_set->transfers;
        total.bytes_fetched += counter_set->bytes_fetched;
        total.bytes_used += counter_set->bytes_used;
        total.cycles += counter_set->cycles;
    }
    return total;
}
