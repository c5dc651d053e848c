/* The life of a machine, its threads and its sites. */
#include "probe/sources/sim/model/machine.h"

#include "core/machine/latency.h"
#include "probe/sources/sim/model/coherence.h"
#include "probe/sources/sim/model/contention.h"
#include "probe/sources/sim/model/usage.h"

#include <stdlib.h>

enum { FIRST_FRAME_CAPACITY = 64, USED_BITS_SHIFT = 6 };

struct sim_machine *sim_machine_new(const struct geometry *geometry, struct sim_output output) {
    struct sim_machine *machine = sim_allocate(1, sizeof *machine);
    machine->geometry = *geometry;
    machine->output = output;
    machine->line_shift = __builtin_ctz(geometry->line_size);
    machine->page_shift = __builtin_ctz(geometry->page_size);
    machine->huge_pages.shift = __builtin_ctzll(geometry_huge_page(geometry));
    if (machine->line_shift > USED_BITS_SHIFT)
        machine->granule_shift = machine->line_shift - USED_BITS_SHIFT;
    machine->llc = sim_lru_new(geometry->llc.size / geometry->line_size, geometry->llc.ways);
    return machine;
}

static void free_thread(struct sim_machine *machine, struct sim_thread *thread) {
    sim_contention_leave(machine, thread);
    sim_usage_drop_all(thread);
    machine->threads[thread->core] = NULL;
    machine->thread_count--;
    if (machine->running == thread)
        machine->running = NULL;
    sim_l1_free(&thread->l1);
    sim_lru_free(&thread->l2);
    sim_tlb_free(&thread->tlb);
    free(thread->frames);
    free(thread);
}

static void free_threads_but(struct sim_machine *machine, const struct sim_thread *kept) {
    sim_usage_recall(machine);
    sim_contention_drop_all(machine);
    for (uint32_t core = 0; core < machine->core_count; core++)
        if (machine->threads[core] && machine->threads[core] != kept)
            free_thread(machine, machine->threads[core]);
}

void sim_machine_free(struct sim_machine *machine) {
    free_threads_but(machine, NULL);
    for (struct sim_site *site = machine->made, *next; site; site = next) {
        next = site->next_made;
        free(site);
    }
    sim_table_clear(&machine->sites);
    sim_table_free_all(&machine->directory);
    sim_lru_free(&machine->llc);
    free(machine->threads);
    free(machine);
}

struct sim_site *sim_site_of(struct sim_machine *machine, struct sim_instruction instruction) {
    /* User addresses have 47 bits, and no instruction accesses 4 KB. */
    uint64_t key = instruction.ip << 17 | (uint64_t)instruction.size << 5 |
                   instruction.access << 2 | instruction.role;
    struct sim_site *site = sim_table_get(&machine->sites, key);
    if (site)
        return site;
    uint32_t granules = ((instruction.size - 1) >> machine->granule_shift) + 1;
    uint32_t line_size = machine->geometry.line_size;
    bool writes = instruction.access & ACCESS_WRITE;
    site = sim_allocate(1, sizeof *site);
    *site = (struct sim_site){
        .trail.countdown = 1,
        .bytes = granules < 64 ? (UINT64_C(1) << granules) - 1 : UINT64_MAX,
        .size = instruction.size,
        .access = instruction.access,
        .length = instruction.length,
        .role = instruction.role,
        .key_mask = ~SLOT_FLAGS | (writes ? SLOT_CLOSED_TO_WRITES : SLOT_CLOSED_TO_READS),
        .offsets = instruction.size <= line_size ? line_size - instruction.size + 1 : 0,
        .writes = writes,
        .ip = instruction.ip,
        .next_made = machine->made,
    };
    sim_table_set(&machine->sites, key, site);
    return machine->made = site;
}

void sim_forget_code(struct sim_machine *machine, uint64_t start, uint64_t end) {
    SIM_TABLE_EACH(entry, &machine->sites) {
        const struct sim_site *site = entry->value;
        if (site->ip >= start && site->ip < end)
            entry->value = NULL;
    }
}

void sim_set_huge_pages(struct sim_machine *machine, uint64_t start, uint64_t end, bool huge) {
    sim_huge_pages_set(&machine->huge_pages, start, end, huge);
}

void sim_set_time(struct sim_machine *machine, uint64_t time) {
    machine->time = time;
}

static uint32_t find_free_core(struct sim_machine *machine) {
    for (uint32_t core = 0; core < machine->core_count; core++)
        if (!machine->threads[core])
            return core;
    machine->threads = sim_enlarge(machine->threads, machine->core_count, machine->core_count + 1,
                                   sizeof *machine->threads);
    return machine->core_count++;
}

struct sim_thread *sim_thread_new(struct sim_machine *machine, uint32_t tid) {
    if (machine->thread_count && !machine->threaded)
        sim_coherence_start(machine);
    const struct geometry *geometry = &machine->geometry;
    struct sim_thread *thread = sim_allocate(1, sizeof *thread);
    *thread = (struct sim_thread){
        .tid = tid,
        .core = find_free_core(machine),
        .l1 = sim_l1_new(geometry->l1.size / geometry->line_size, geometry->l1.ways,
                         machine->line_shift),
        .l2 = sim_lru_new(geometry->l2.size / geometry->line_size, geometry->l2.ways),
        .frames = sim_allocate(FIRST_FRAME_CAPACITY, sizeof *thread->frames),
        .frame_capacity = FIRST_FRAME_CAPACITY,
    };
    sim_tlb_init(&thread->tlb, geometry->tlb);
    machine->thread_count++;
    return machine->threads[thread->core] = thread;
}

void sim_thread_exit(struct sim_machine *machine, struct sim_thread *thread) {
    sim_usage_recall(machine);
    sim_usage_put_all(machine, thread);
    free_thread(machine, thread);
}

void sim_thread_wait(struct sim_thread *thread) {
    thread->waits++;
}

void sim_switch_to(struct sim_machine *machine, struct sim_thread *thread) {
    if (machine->running == thread)
        return;
    sim_usage_recall(machine);
    machine->running = thread;
    machine->switches++;
    sim_contention_sweep(machine);
}

void sim_flush(struct sim_machine *machine) {
    sim_usage_recall(machine);
    for (uint32_t core = 0; core < machine->core_count; core++) {
        if (!machine->threads[core])
            continue;
        sim_usage_put_all(machine, machine->threads[core]);
        sim_usage_drop_all(machine->threads[core]);
    }
    sim_contention_put_all(machine);
    sim_contention_drop_all(machine);
}

void sim_forked(struct sim_machine *machine, uint32_t tid) {
    struct sim_thread *survivor = machine->running;
    survivor->tid = tid;
    free_threads_but(machine, survivor);
    sim_usage_drop_all(survivor);
}

uint64_t sim_busy_cycles(uint64_t instructions) {
    return instructions / INSTRUCTIONS_PER_CYCLE;
}
