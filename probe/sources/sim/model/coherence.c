#include "probe/sources/sim/model/coherence.h"

#include "probe/sources/sim/model/contention.h"

enum {
    CHUNK_SHIFT = 10,
    HOLDER_BITS = 32,
    /* A line is watched after this many transfers, each within two rounds of the one before. */
    HEAT_TO_WATCH = 3,
    HEAT_ROUNDS = 2,
};

/* The directory has one for each line, in chunks. Evictions do not update it. */
struct line_state {
    uint32_t holders;    /* a bit for the cores, modulo 32, that may have a copy; 0 at first */
    uint16_t owner : 14; /* 1 + the core that wrote it and has the only copy, or 0 */
    uint16_t heat : 2;
    uint16_t moved_at; /* the machine's count of switches */
};

static uint32_t holder_bit(uint32_t core) {
    return 1U << core % HOLDER_BITS;
}

static struct line_state *state_of(struct sim_machine *machine, uint64_t line) {
    uint64_t key = (line >> CHUNK_SHIFT) + 1;
    struct line_state *chunk = sim_table_get(&machine->directory, key);
    if (!chunk) {
        chunk = sim_allocate(1 << CHUNK_SHIFT, sizeof *chunk);
        sim_table_set(&machine->directory, key, chunk);
    }
    struct line_state *state = &chunk[line % (1 << CHUNK_SHIFT)];
    if (!state->holders)
        state->holders = holder_bit(machine->founder);
    return state;
}

void sim_coherence_start(struct sim_machine *machine) {
    machine->threaded = true;
    for (uint32_t core = 0; core < machine->core_count; core++) {
        struct sim_thread *thread = machine->threads[core];
        if (!thread)
            continue;
        machine->founder = core;
        for (uint32_t i = 0; i < thread->l1.slot_count; i++)
            thread->l1.slots[i].key |= SLOT_CLOSED_TO_WRITES;
    }
}

/* These two return whether the thread, which may be NULL, had a copy. */
static bool invalidate(struct sim_thread *thread, uint64_t line) {
    if (!thread)
        return false;
    struct sim_slot *slot = sim_l1_find(&thread->l1, line);
    uint32_t *tag = sim_lru_find(&thread->l2, line);
    if (slot) {
        slot->key = SLOT_EMPTY;
        slot->used_at = 0;
    }
    if (tag)
        *tag = 0;
    return slot || tag;
}

static bool downgrade(struct sim_thread *thread, uint64_t line) {
    if (!thread)
        return false;
    struct sim_slot *slot = sim_l1_find(&thread->l1, line);
    if (slot)
        slot->key |= SLOT_CLOSED_TO_WRITES;
    return slot || sim_lru_find(&thread->l2, line);
}

static bool take_to_write(struct sim_machine *machine, struct line_state *state, uint64_t line) {
    uint32_t own = machine->running->core;
    bool taken = false;
    for (uint32_t bits = state->holders; bits; bits &= bits - 1)
        for (uint32_t core = __builtin_ctz(bits); core < machine->core_count; core += HOLDER_BITS)
            taken |= core != own && invalidate(machine->threads[core], line);
    state->holders = holder_bit(own);
    state->owner = own + 1;
    return taken;
}

static bool take_to_read(struct sim_machine *machine, struct line_state *state, uint64_t line) {
    bool taken = state->owner && downgrade(machine->threads[state->owner - 1], line);
    state->holders |= holder_bit(machine->running->core);
    state->owner = 0;
    return taken;
}

static void heat_up(struct sim_machine *machine, struct line_state *state, uint64_t line) {
    uint16_t since = machine->switches - state->moved_at;
    state->moved_at = machine->switches;
    if (state->heat == HEAT_TO_WATCH)
        return;
    state->heat = since <= HEAT_ROUNDS * machine->thread_count ? state->heat + 1 : 1;
    if (state->heat == HEAT_TO_WATCH)
        sim_contention_watch(machine, line);
}

bool sim_coherence_access(struct sim_machine *machine, const struct sim_site *site,
                          uint64_t address, struct sim_slot *slot) {
    uint64_t line = sim_slot_address(slot) >> machine->line_shift;
    struct line_state *state = state_of(machine, line);
    uint32_t as_owner = machine->running->core + 1;
    bool taken = state->owner != as_owner && (site->writes ? take_to_write(machine, state, line)
                                                           : take_to_read(machine, state, line));
    if (taken)
        heat_up(machine, state, line);

    if (state->heat == HEAT_TO_WATCH) {
        struct sim_contended *contended = sim_table_get(&machine->contended, line);
        if (contended) {
            slot->key |= SLOT_CLOSED_TO_READS | SLOT_CLOSED_TO_WRITES;
            return sim_contention_access(machine, contended, site, address, taken);
        }
        state->heat = 0;
    }
    slot->key &= ~(SLOT_CLOSED_TO_READS | SLOT_CLOSED_TO_WRITES);
    slot->key |= state->owner == as_owner ? 0 : SLOT_CLOSED_TO_WRITES;
    return taken;
}
