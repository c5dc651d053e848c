/* The path of every access, through the TLB and the caches. */
#include "probe/sim/model/coherence.h"
#include "probe/sim/model/cycles.h"
#include "probe/sim/model/usage.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum { USUAL_LINE_SHIFT = 6, USUAL_PAGE_SHIFT = 12 };

/* Passed by value, so that the usual ones become constants. */
struct shifts {
    uint32_t line, page, granule;
};

static ALWAYS_INLINE void translate(struct sim_machine *machine, struct sim_thread *thread,
                                    const struct sim_site *site, uint64_t address,
                                    struct shifts shifts) {
    uint64_t page = address >> shifts.page;
    if (!RARELY(thread->tlb.front[page % FIRST_TLB_SETS] != page))
        return;
    enum sim_translation found =
        sim_tlb_use(&thread->tlb, &machine->huge_pages, address, shifts.page);
    if (found == SIM_IN_FIRST_TLB)
        return;
    struct sim_misses *misses = sim_site_misses(site, thread);
    misses->tlb += found == SIM_PAGE_WALK;
    sim_stall(machine, misses, found == SIM_PAGE_WALK ? CYCLES_PAGE_WALK : CYCLES_SECOND_TLB);
}

static inline bool is_within(uint64_t step, uint64_t reach) {
    return step + reach <= 2 * reach;
}

static inline bool is_stream(const struct sim_trail *trail, uint64_t address) {
    uint64_t step = address - trail->last, step_before = trail->last - trail->before_last;
    if (step == step_before)
        return step && is_within(step, STREAM_LONGEST_STRIDE);
    return is_within(step, STREAM_LONGEST_STEP) & is_within(step_before, STREAM_LONGEST_STEP);
}

/* Looks for a line beyond L1, and returns how long that takes. */
static ALWAYS_INLINE uint32_t fetch(struct sim_machine *machine, struct sim_thread *thread,
                                    struct sim_misses *misses, uint64_t line, bool stream) {
    if (sim_lru_use(&thread->l2, line))
        return stream ? CYCLES_STREAM_L2 : CYCLES_L2;
    misses->l2++;
    if (sim_lru_use(&machine->llc, line))
        return stream ? CYCLES_STREAM_LLC : CYCLES_LLC;
    misses->llc++;
    return stream ? CYCLES_STREAM_DRAM : CYCLES_DRAM;
}

static ALWAYS_INLINE struct sim_misses *refill(struct sim_thread *thread,
                                               const struct sim_site *site, struct sim_slot *slot,
                                               uint64_t line, struct shifts shifts) {
    struct sim_misses *misses = sim_site_misses(site, thread);
    uint16_t line_size = 1 << shifts.line;
    sim_slot_settle(slot);
    *slot = (struct sim_slot){.address = line << shifts.line,
                              .fetcher = misses,
                              .open = {line_size, line_size},
                              .fetched = true};
    misses->lines_fetched++;
    return misses;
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
                                                 struct sim_thread *thread, struct sim_site *site,
                                                 uint64_t address, uint64_t line,
                                                 struct shifts shifts) {
    struct sim_slot *slot = sim_l1_use(&thread->l1, line);
    bool hit = slot->address == line << shifts.line;
    if (hit && slot->open[site->writes])
        return slot;
    struct sim_misses *misses = hit ? NULL : refill(thread, site, slot, line, shifts);
    if (RARELY(machine->threaded) && sim_coherence_access(machine, site, address, slot)) {
        count_transfer(machine, thread, site, line);
    } else if (!hit) {
        misses->l1++;
        misses->conflicts += sim_l1_is_conflict(&thread->l1, line);
        bool stream = is_stream(&site->trail, address);
        sim_stall(machine, misses, fetch(machine, thread, misses, line, stream));
    }
    return slot;
}

static NEVER_INLINE void visit_lines(struct sim_machine *machine, struct sim_thread *thread,
                                     struct sim_site *site, uint64_t address) {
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
        slot->hit = true;
        at += size;
        left -= size;
    }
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
    struct sim_slot **front = thread->l1.front;
    const uint64_t front_mask = sim_lru_set_bits(&thread->l1.lru), clock = thread->clock;
    const uint64_t line_mask = (1 << shifts.line) - 1;

    for (size_t i = 0; i < count; i++) {
        struct sim_site *site = accesses[i].site;
        uint64_t address = accesses[i].address, end = address + site->size - 1;
        if (RARELY(--site->trail.countdown == 0))
            sim_usage_due(machine, site, address);
        translate(machine, thread, site, address, shifts);

        struct sim_slot *slot = front[address >> shifts.line & front_mask];
        if (RARELY(((address ^ slot->address) | (end ^ address)) >= slot->open[site->writes])) {
            thread->clock = clock + i;
            if (RARELY((end ^ address) > line_mask)) {
                visit_lines(machine, thread, site, address);
                goto visited;
            }
            slot = visit_line(machine, thread, site, address, address >> shifts.line, shifts);
        }
        slot->used |= site->bytes << ((address & line_mask) >> shifts.granule);
        slot->hit = true;
    visited:
        site->trail.before_last = site->trail.last;
        site->trail.last = address;
        if (RARELY(site->role))
            follow_calls(thread, site, address);
    }
    thread->clock = clock + count;
    machine->weight += count;
}

void sim_run(struct sim_machine *machine, const struct sim_access *accesses, size_t count) {
    if (machine->line_shift == USUAL_LINE_SHIFT && machine->page_shift == USUAL_PAGE_SHIFT)
        run(machine, accesses, count, (struct shifts){USUAL_LINE_SHIFT, USUAL_PAGE_SHIFT, 0});
    else
        run(machine, accesses, count,
            (struct shifts){machine->line_shift, machine->page_shift, machine->granule_shift});
}
