/* The path of every access, through the TLB and the caches. */
#include "core/machine/latency.h"
#include "probe/sources/sim/model/coherence.h"
#include "probe/sources/sim/model/usage.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum { USUAL_LINE_SHIFT = 6, USUAL_PAGE_SHIFT = 12 };

/* Passed by value, so that the usual ones become constants. */
struct shifts {
    uint32_t line, page, granule;
};

/* Prefetchers follow a steady stride up to the first, and any steps within a few lines. */
enum { STREAM_LONGEST_STRIDE = 2048, STREAM_LONGEST_STEP = 256 };

static NEVER_INLINE void miss_first_tlb(struct sim_machine *machine, struct sim_thread *thread,
                                        const struct sim_site *site, uint64_t address) {
    enum sim_translation found =
        sim_tlb_fill(&thread->tlb, &machine->huge_pages, address >> machine->page_shift, address);
    if (found == SIM_IN_FIRST_TLB)
        return;
    struct sim_misses *misses = sim_site_misses(site, thread);
    misses->tlb += found == SIM_PAGE_WALK;
    sim_stall(machine, misses, found == SIM_PAGE_WALK ? CYCLES_PAGE_WALK : CYCLES_SECOND_TLB);
}

static ALWAYS_INLINE void translate(struct sim_machine *machine, struct sim_thread *thread,
                                    const struct sim_site *site, uint64_t address,
                                    struct shifts shifts) {
    if (RARELY(!sim_tlb_has(&thread->tlb, address >> shifts.page)))
        miss_first_tlb(machine, thread, site, address);
}

static inline bool is_within(uint64_t step, uint64_t reach) {
    return step + reach <= 2 * reach;
}

static inline bool is_stream(const struct sim_trail *trail, uint64_t address) {
    uint64_t step = address - trail->last, step_before = trail->last - trail->before_last;
    if (step == step_before)
        return step && is_within(step, STREAM_LONGEST_STRIDE);
    /* No branch between the two: on random addresses it would be mispredicted. */
    return (int)is_within(step, STREAM_LONGEST_STEP) &
           (int)is_within(step_before, STREAM_LONGEST_STEP);
}

static NEVER_INLINE void look_up_in_llc(struct sim_machine *machine) {
    const struct sim_lru llc = machine->llc;
    const struct sim_llc_lookup *end = machine->llc_queue + machine->llc_queued;
    for (const struct sim_llc_lookup *lookup = machine->llc_queue; lookup < end; lookup++) {
        if (sim_lru_use(&llc, lookup->line)) {
            sim_stall(machine, lookup->misses, lookup->stream ? CYCLES_STREAM_LLC : CYCLES_LLC);
        } else {
            lookup->misses->llc++;
            sim_stall(machine, lookup->misses, lookup->stream ? CYCLES_STREAM_DRAM : CYCLES_DRAM);
        }
    }
    machine->llc_queued = 0;
}

static ALWAYS_INLINE void fetch(struct sim_machine *machine, struct sim_thread *thread,
                                struct sim_misses *misses, uint64_t line, bool stream) {
    misses->l1++;
    misses->conflicts += sim_l1_is_conflict(&thread->l1, line, thread->clock);
    if (sim_lru_use(&thread->l2, line)) {
        sim_stall(machine, misses, stream ? CYCLES_STREAM_L2 : CYCLES_L2);
        return;
    }
    misses->l2++;
    const uint32_t *set = sim_lru_set(&machine->llc, line);
    __builtin_prefetch(set);
    __builtin_prefetch(set + machine->llc.pitch - 1);
    machine->llc_queue[machine->llc_queued] = (struct sim_llc_lookup){line, misses, stream};
    if (++machine->llc_queued == LLC_QUEUE_SIZE)
        look_up_in_llc(machine);
}

static NEVER_INLINE void count_transfer(struct sim_machine *machine, struct sim_thread *thread,
                                        const struct sim_site *site, uint64_t line) {
    struct sim_misses *misses = sim_site_misses(site, thread);
    misses->l1++;
    misses->l2++;
    misses->transfers++;
    sim_stall(machine, misses, CYCLES_TRANSFER);
    sim_lru_use(&thread->l2, line);
}

/* `address` is where the whole access starts, which may be in the line before. */
static ALWAYS_INLINE struct sim_slot *visit_line(struct sim_machine *machine,
                                                 struct sim_thread *thread,
                                                 const struct sim_site *site, uint64_t address,
                                                 uint64_t line, struct shifts shifts) {
    uint64_t start = line << shifts.line;
    struct sim_slot *slot = sim_l1_choose(&thread->l1, line, start);
    thread->l1.hints[line & thread->l1.hint_mask] = slot;
    if (sim_slot_address(slot) == start) {
        if ((slot->key & site->key_mask) != start &&
            sim_coherence_access(machine, site, address, slot))
            count_transfer(machine, thread, site, line);
        return slot;
    }
    struct sim_misses *misses = sim_site_misses(site, thread);
    misses->lines_fetched++;
    sim_slot_settle(slot);
    *slot = (struct sim_slot){.key = start | SLOT_FETCHED, .fetcher = misses};
    if (RARELY(machine->threaded) && sim_coherence_access(machine, site, address, slot))
        count_transfer(machine, thread, site, line);
    else
        fetch(machine, thread, misses, line, is_stream(&site->trail, address));
    return slot;
}

static NEVER_INLINE void visit_lines(struct sim_machine *machine, struct sim_thread *thread,
                                     const struct sim_site *site, uint64_t address) {
    struct shifts shifts = {machine->line_shift, machine->page_shift, machine->granule_shift};
    uint64_t line_mask = (1 << shifts.line) - 1;
    for (uint64_t at = address, left = site->size; left;) {
        uint64_t offset = at & line_mask;
        uint64_t size = left <= line_mask - offset ? left : line_mask - offset + 1;
        translate(machine, thread, site, at, shifts);
        struct sim_slot *slot =
            visit_line(machine, thread, site, address, at >> shifts.line, shifts);
        uint32_t first = offset >> shifts.granule, last = (offset + size - 1) >> shifts.granule;
        slot->used |= UINT64_MAX << first & UINT64_MAX >> (63 - last);
        slot->used_at = ++thread->clock;
        at += size;
        left -= size;
    }
}

static ALWAYS_INLINE void mark_used(struct sim_slot *slot, const struct sim_site *site,
                                    uint64_t offset, uint64_t now, struct shifts shifts) {
    slot->used |= site->bytes << (offset >> shifts.granule);
    slot->used_at = now;
}

/* For an access that does not simply hit the slot that its hint points at. */
static ALWAYS_INLINE void visit(struct sim_machine *machine, struct sim_thread *thread,
                                const struct sim_site *site, uint64_t address,
                                struct shifts shifts) {
    uint64_t offset = address & ((1 << shifts.line) - 1);
    if (RARELY(offset >= site->offsets)) {
        visit_lines(machine, thread, site, address);
        return;
    }
    struct sim_slot *slot =
        visit_line(machine, thread, site, address, address >> shifts.line, shifts);
    mark_used(slot, site, offset, ++thread->clock, shifts);
}

static NEVER_INLINE void enlarge_frames(struct sim_thread *thread) {
    thread->frames = sim_enlarge(thread->frames, thread->frame_capacity,
                                 2 * (size_t)thread->frame_capacity, sizeof *thread->frames);
    thread->frame_capacity *= 2;
}

/* Going by stack addresses also drops the frames that longjmp or an exception has left. */
static ALWAYS_INLINE void follow_calls(struct sim_thread *thread, const struct sim_site *site,
                                       uint64_t address) {
    uint32_t depth = thread->depth;
    while (depth && thread->frames[depth].stack_address <= address)
        depth--;
    if (site->role == SIM_CALL) {
        if (RARELY(++depth == thread->frame_capacity))
            enlarge_frames(thread);
        thread->frames[depth] = (struct sim_frame){address, site->ip + site->length};
    }
    thread->depth = depth;
}

static ALWAYS_INLINE void run(struct sim_machine *machine, const struct sim_access *accesses,
                              size_t count, struct shifts shifts) {
    struct sim_thread *thread = machine->running;
    struct sim_slot **hints = thread->l1.hints;
    const uint64_t hint_mask = thread->l1.hint_mask;
    uint64_t clock = thread->clock;

    for (const struct sim_access *access = accesses; access < accesses + count; access++) {
        struct sim_site *site = access->site;
        uint64_t address = access->address;
        if (!SIM_CALLS_PUSH && !site->size) {
            follow_calls(thread, site, address);
            continue;
        }
        if (RARELY(--site->trail.countdown == 0))
            sim_usage_due(machine, site, address);
        translate(machine, thread, site, address, shifts);

        /* One comparison covers a miss, a closed slot and an access that leaves the line. */
        struct sim_slot *slot = hints[address >> shifts.line & hint_mask];
        uint64_t offset = address - (slot->key & site->key_mask);
        if (RARELY(offset >= site->offsets)) {
            thread->clock = clock;
            visit(machine, thread, site, address, shifts);
            clock = thread->clock;
        } else {
            mark_used(slot, site, offset, ++clock, shifts);
        }
        site->trail.before_last = site->trail.last;
        site->trail.last = address;
        if (RARELY(site->role))
            follow_calls(thread, site, address);
    }
    thread->clock = clock;
    machine->weight += count;
    look_up_in_llc(machine);
}

void sim_run(struct sim_machine *machine, const struct sim_access *accesses, size_t count) {
    if (machine->line_shift == USUAL_LINE_SHIFT && machine->page_shift == USUAL_PAGE_SHIFT)
        run(machine, accesses, count, (struct shifts){USUAL_LINE_SHIFT, USUAL_PAGE_SHIFT, 0});
    else
        run(machine, accesses, count,
            (struct shifts){machine->line_shift, machine->page_shift, machine->granule_shift});
}
