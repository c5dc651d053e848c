#include "core/code/blame.h"

#include "core/code/address_expression.h"
#include "core/code/decoded.h"
#include "core/code/edges.h"
#include "core/code/stalls.h"
#include "core/code/stores.h"

/* Where more paths meet, as after a large switch, nothing is blamed. */
enum { EDGES_MAX = 16 };

/* One way to an address, and the access that it ends with. */
struct candidate {
    struct incoming_edge edge;
    uint64_t ip;
    uint16_t size;
    uint8_t access; /* 0 if there is none */
    bool next_address, is_undecided;
    bool guards;     /* the other edges pass this access too */
    bool base_stays; /* and leave its address in the registers */
    struct address_expression address, stride;
};

struct blame {
    uint64_t key; /* the address, and in its top bits the kind of stop */
    bool at_entry;
    uint8_t count;
    struct candidate candidates[];
};

struct stores_at {
    uint64_t address;
    struct earlier_stores stores;
};

struct blamer {
    struct binary *binary;
    enum landing landing;
    GHashTable *blames, *stores;
    struct decoder *decoder;
};

/* A stop that the callers do not make: at the return address of a function just entered. */
enum { STOP_CALLED = STOP_EXACT + 1 };

struct blamer *blamer_new(struct binary *binary, enum landing landing) {
    struct blamer *blamer = g_new0(struct blamer, 1);
    blamer->binary = binary;
    blamer->landing = landing;
    blamer->blames = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    blamer->stores = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    blamer->decoder = decoder_new(binary);
    return blamer;
}

void blamer_free(struct blamer *blamer) {
    if (!blamer)
        return;
    g_hash_table_unref(blamer->blames);
    g_hash_table_unref(blamer->stores);
    decoder_free(blamer->decoder);
    g_free(blamer);
}

struct decoder *blamer_decoder(const struct blamer *blamer) {
    return blamer->decoder;
}

/* The instruction to blame where control flow does not come into it, or NONE. */
static struct stall certain_access(const struct blamer *blamer, const struct function *function,
                                   int stop, uint64_t address, int32_t at) {
    int32_t before = function_index_before(function, address);
    const struct instruction *all = function->instructions.items;
    if (stop == STOP_CALLED)
        return (struct stall){.access = before != NONE && all[before].operation == OP_CALL ? before
                                                                                           : NONE};
    if (at == NONE || stop == STOP_EXACT ||
        (stop == STOP_TRAP && function->arch->traps_before_access))
        return (struct stall){.access = at};
    if (stop == STOP_TRAP && before != NONE && all[before].memory.access &&
        all[before].operation != OP_CALL && all[before].operation != OP_JUMP)
        return (struct stall){.access = before, .has_run = true};
    if (all[at].operation == OP_REPEAT)
        return (struct stall){.access = at};
    bool is_after = lands_after(blamer->landing);
    if (stop != STOP_TIMER ||
        (is_after && at == function->blocks.items[function->block_of[at]].first))
        return (struct stall){.access = NONE};
    return stall_at(function, blamer->landing, at - is_after);
}

/* The blocks that lead to this one, except the edges into a loop, which are taken just once. */
static size_t list_edges(const struct function *function, int32_t b, int32_t *edges) {
    const struct block *block = &function->blocks.items[b];
    bool heads_loop = block->loop != NONE && function->loops.items[block->loop].header == b;
    size_t count = 0;
    if (b == function->entry && !heads_loop)
        return 0;
    LIST_EACH(from, block->predecessors) {
        if (function->blocks.items[*from].rank == NONE ||
            (heads_loop && !function_loop_holds(function, block->loop, *from)))
            continue;
        if (count == EDGES_MAX)
            return 0;
        edges[count++] = *from;
    }
    return count;
}

/* Floating-point code has no immediate operands, so it reads its numbers from the binary. The time
 * at `x / 3.0` is the division's. */
static bool computes_with_literal(const struct blamer *blamer,
                                  const struct instruction *instruction) {
    return instruction->floating && instruction->latency > 1 && instruction->memory.in_image &&
           !binary_is_writable(blamer->binary, (uint64_t)instruction->memory.displacement);
}

/* Saving and restoring the caller's registers is part of the call, as a push or a pop is. */
static bool keeps_callers_register(struct decoded *decoded, int32_t access) {
    const struct architecture *arch = decoded->function->arch;
    struct affine moved;
    if (decoded->function->instructions.items[access].memory.base != arch->stack_pointer ||
        !values_moved(decoded_values(decoded), access, 0, &moved) || moved.count != 1)
        return false;
    struct symbol held = values_symbol(decoded->values, moved.terms[0].symbol);
    return held.kind == SYMBOL_ENTRY && held.detail != arch->stack_pointer &&
           (held.detail == arch->link || !(arch->clobbered & register_bit(held.detail)));
}

static struct candidate candidate_at(const struct blamer *blamer, struct decoded *decoded, int stop,
                                     struct stall stall) {
    struct candidate candidate = {.edge.states = UINT32_MAX};
    const struct instruction *instruction =
        stall.access == NONE ? NULL : &decoded->function->instructions.items[stall.access];
    if (!instruction || !instruction->memory.access ||
        (stop == STOP_TIMER && (computes_with_literal(blamer, instruction) ||
                                keeps_callers_register(decoded, stall.access))))
        return candidate;
    candidate.ip = instruction->address;
    candidate.size = instruction->memory.size;
    candidate.access = instruction->memory.access;
    candidate.is_undecided = stall.is_undecided;
    candidate.address = stall.has_run
                            ? expression_for_address(decoded_values(decoded), stall.access,
                                                     stall.later, &candidate.next_address)
                            : expression_of_operand(&instruction->memory, 0);
    if (stall.has_run || (stop == STOP_TIMER && instruction->operation != OP_REPEAT))
        candidate.stride =
            expression_for_stride(decoded_values(decoded), stall.access,
                                  stall.has_run ? instruction->writes | stall.later : 0);
    return candidate;
}

static size_t step_into(const struct blamer *blamer, struct decoded *decoded, int32_t block,
                        struct candidate *candidates) {
    const struct function *function = decoded->function;
    int32_t edges[EDGES_MAX];
    size_t count = list_edges(function, block, edges);
    for (size_t i = 0; i < count; i++) {
        const struct block *from = &function->blocks.items[edges[i]];
        struct stall stall =
            from->count ? stall_at(function, blamer->landing, from->first + from->count - 1)
                        : (struct stall){.access = NONE};
        struct candidate *candidate = &candidates[i];
        *candidate = candidate_at(blamer, decoded, STOP_TIMER, stall);
        if (count > 1)
            candidate->edge = edge_between(function, edges[i], block);
        uint64_t written = stall.later;
        candidate->guards = candidate->access;
        for (size_t other = 0; other < count && candidate->guards; other++)
            candidate->guards = edge_passes(function, edges[i], edges[other], block, &written);
        candidate->base_stays =
            candidate->guards &&
            expression_of_operand(&function->instructions.items[stall.access].memory, written)
                .possible;
    }
    return count;
}

static struct blame *work_out(struct blamer *blamer, int stop, uint64_t address) {
    struct decoded *decoded = decoder_around(blamer->decoder, address - (stop == STOP_CALLED));
    if (!decoded)
        return g_new0(struct blame, 1);
    const struct function *function = decoded->function;
    int32_t at = function_index_at(function, address);
    struct stall stall = certain_access(blamer, function, stop, address, at);
    struct candidate candidates[EDGES_MAX];
    size_t count = 0;
    if (stall.access != NONE)
        candidates[count++] = candidate_at(blamer, decoded, stop, stall);
    else if (stop == STOP_TIMER && at != NONE && lands_after(blamer->landing) &&
             at == function->blocks.items[function->block_of[at]].first)
        count = step_into(blamer, decoded, function->block_of[at], candidates);

    bool any_access = false;
    for (size_t i = 0; i < count; i++)
        any_access |= candidates[i].access;
    count = any_access ? count : 0;
    struct blame *blame = g_malloc0(sizeof *blame + count * sizeof *candidates);
    blame->at_entry = address == decoded->start && !count && stop != STOP_EXACT;
    blame->count = count;
    memcpy(blame->candidates, candidates, count * sizeof *candidates);
    return blame;
}

static const struct blame *blame_for(struct blamer *blamer, int stop, uint64_t address) {
    uint64_t key = address ^ (uint64_t)stop << 62;
    struct blame *blame = g_hash_table_lookup(blamer->blames, &key);
    if (!blame) {
        blame = work_out(blamer, stop, address);
        blame->key = key;
        g_hash_table_add(blamer->blames, blame);
    }
    return blame;
}

/* The access that the thread came from, or NULL. Where other edges fit too, it must be the only
 * access among them, and one that they have all passed: so what never ran is never blamed. */
static const struct candidate *choose(const struct blame *blame, const struct registers *registers,
                                      bool *only_edge, struct sample *sample) {
    const struct candidate *chosen = NULL;
    int edges = 0, accesses = 0;
    for (size_t i = 0; i < blame->count; i++) {
        if (!edge_fits(&blame->candidates[i].edge, registers))
            continue;
        edges++;
        if (blame->candidates[i].access) {
            accesses++;
            chosen = &blame->candidates[i];
        }
    }
    *only_edge = edges == 1;
    if (!chosen || (!chosen->is_undecided && (*only_edge || (accesses == 1 && chosen->guards))))
        return chosen;
    sample->flags |= SAMPLE_UNDECIDED;
    return NULL;
}

/* Where one of the paths that fit would have written. Only a watchpoint can tell if it did. */
static uint64_t possible_write(const struct blame *blame, const struct registers *registers,
                               uint64_t bias) {
    uint64_t chosen = 0, address;
    int32_t count = 0;
    for (const struct candidate *each = blame->candidates; each < blame->candidates + blame->count;
         each++)
        if (each->access & ACCESS_WRITE && edge_fits(&each->edge, registers) &&
            expression_locate(&each->address, registers, bias, &address) &&
            !g_random_int_range(0, ++count))
            chosen = address;
    return chosen;
}

void blamer_fill(struct blamer *blamer, enum stop stop, uint64_t bias,
                 const struct registers *registers, uint64_t return_address,
                 struct sample *sample) {
    const struct blame *blame = blame_for(blamer, stop, sample->raw_ip - bias);
    struct registers at_call;
    if (blame->at_entry && return_address) {
        blame = blame_for(blamer, STOP_CALLED, return_address - bias);
        if (registers) {
            at_call = *registers;
            at_call.values[at_call.arch->stack_pointer] += call_bytes(at_call.arch);
            registers = &at_call;
        }
    }
    bool only_edge;
    const struct candidate *chosen = choose(blame, registers, &only_edge, sample);
    if (sample->flags & SAMPLE_UNDECIDED && registers)
        sample->store_address = possible_write(blame, registers, bias);
    sample->ip = chosen ? chosen->ip + bias : sample->raw_ip;
    sample->access = chosen ? chosen->access : 0;
    sample->size = chosen ? chosen->size : 0;
    if (!chosen || !registers || stop == STOP_EXACT || !(only_edge || chosen->base_stays))
        return;
    uint64_t value;
    if (!sample->address && expression_locate(&chosen->address, registers, bias, &value)) {
        sample->address = value;
        sample->flags |= chosen->next_address ? SAMPLE_NEXT_ADDRESS : 0;
    }
    if (only_edge && expression_apply(&chosen->stride, registers, bias, &value) &&
        (int64_t)value == (int32_t)value)
        sample->stride = (int32_t)value;
}

uint64_t blamer_earlier_store(struct blamer *blamer, uint64_t end, uint64_t bias,
                              const struct registers *registers, uint64_t pick,
                              bool *reaches_entry) {
    end -= bias;
    struct stores_at *known = g_hash_table_lookup(blamer->stores, &end);
    if (!known) {
        const struct decoded *decoded = decoder_around(blamer->decoder, end - 1);
        int32_t at = decoded ? function_index_before(decoded->function, end) : NONE;
        known = g_new(struct stores_at, 1);
        *known = (struct stores_at){end, at == NONE ? (struct earlier_stores){0}
                                                    : stores_before(decoded->function, at)};
        g_hash_table_add(blamer->stores, known);
    }
    const struct earlier_stores *stores = &known->stores;
    uint64_t address;
    *reaches_entry = stores->reaches_entry;
    return stores->count && expression_locate(&stores->addresses[pick % stores->count], registers,
                                              bias, &address)
               ? address
               : 0;
}
