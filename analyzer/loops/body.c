/* What a loop's instructions do besides reaching memory. */
#include "analyzer/loops/region.h"
#include "core/code/induction.h"
#include "core/machine/latency.h"

#include <math.h>

enum { UNKNOWN_TRIPS = 4, INNER_TRIPS_MAX = 64, SIMULATED_ITERATIONS = 3 };

/* gcc guards a bound against overflow by adding a masked borrow, which is 0 in practice. */
static bool is_overflow_guard(struct values *values, int32_t id) {
    const struct instruction *all = values_function(values)->instructions.items;
    struct symbol mask = values_symbol(values, id);
    if (mask.kind != SYMBOL_OPAQUE || mask.input_count != 1 ||
        all[mask.instruction].operation != OP_AND)
        return false;
    struct affine input = values_input(values, id, 0);
    int32_t borrow =
        input.count == 1 ? values_symbol(values, input.terms[0].symbol).instruction : NONE;
    return borrow != NONE && all[borrow].operation == OP_OTHER &&
           all[borrow].source == all[borrow].destination;
}

/* How many steps take the gap to zero, if that is a fixed number. */
static uint64_t steps_to_close(struct values *values, int32_t loop, struct affine gap) {
    struct affine step, start = gap;
    if (!induction_step(values, loop, &gap, &step))
        return 0;
    for (int i = 0; i < gap.count; i++) {
        struct affine symbol = affine_of_symbol(gap.terms[i].symbol, 1);
        if (!induction_is_invariant(values, loop, &symbol) ||
            is_overflow_guard(values, gap.terms[i].symbol))
            start = affine_without(&start, gap.terms[i].symbol);
    }
    int64_t steps = affine_divisor(&step) ? affine_divisor(&start) / affine_divisor(&step) : 0;
    if (!step.count && !start.count)
        return step.constant && (start.constant < 0) != (step.constant < 0) ? (uint64_t)steps + 1
                                                                            : 0;
    return affine_add(&start, &step, steps) && !start.count && !start.constant ? (uint64_t)steps + 1
                                                                               : 0;
}

static uint64_t trips_of(struct values *values, int32_t loop) {
    LIST_EACH(block, values_function(values)->blocks) {
        struct affine gap;
        uint64_t trips =
            induction_exit_gap(values, loop, block, &gap) ? steps_to_close(values, loop, gap) : 0;
        if (trips)
            return trips;
    }
    return 0;
}

/* How often each block runs in one iteration. An inner loop that only computes is part of the
 * iteration. */
static uint32_t *runs_per_iteration(const struct region *region) {
    const struct function *function = region->routine->function;
    g_autofree bool *has_stream = g_new0(bool, function->loops.count + 1);
    for (int32_t i = 0; i < (int32_t)function->instructions.count; i++) {
        int32_t loop = function_loop_at(function, i);
        struct affine address;
        if (loop != NONE && !has_stream[loop] &&
            function->loops.items[loop].parent == region->loop &&
            values_address(region->routine->values, i, &address))
            has_stream[loop] = !values_on_stack(region->routine->values, &address) &&
                               !induction_is_invariant(region->routine->values, loop, &address);
    }
    g_autofree uint32_t *trips = g_new0(uint32_t, function->loops.count + 1);
    uint32_t *runs = g_new0(uint32_t, function->blocks.count);
    for (size_t b = 0; b < function->blocks.count; b++) {
        int32_t loop = function->blocks.items[b].loop;
        runs[b] = loop == region->loop && function->blocks.items[b].rank != NONE;
        if (loop == NONE || function->loops.items[loop].parent != region->loop || has_stream[loop])
            continue;
        if (!trips[loop])
            trips[loop] = (uint32_t)MIN(trips_of(region->routine->values, loop) ?: UNKNOWN_TRIPS,
                                        INNER_TRIPS_MAX);
        runs[b] = trips[loop];
    }
    return runs;
}

struct pass {
    uint32_t ready[ALL_REGISTERS]; /* the cycle at which each register's value is */
    uint64_t stack_pointer;        /* its bit */
    uint64_t from_memory;          /* the registers that hold loaded data */
};

/* Returns whether the instruction computes on loaded data. */
static bool run_instruction(struct pass *pass, const struct instruction *instruction) {
    bool loads = instruction->memory.access & ACCESS_READ;
    uint64_t inputs = instruction_inputs(instruction);
    bool on_data = loads || (inputs & pass->from_memory);
    uint32_t start = 0;
    for (uint64_t left = inputs & ~pass->stack_pointer; left; left &= left - 1)
        start = MAX(start, pass->ready[__builtin_ctzll(left)]);
    uint64_t results = instruction_results(instruction);
    for (uint64_t left = results; left; left &= left - 1)
        pass->ready[__builtin_ctzll(left)] = start + instruction->latency;
    pass->from_memory = on_data ? pass->from_memory | results : pass->from_memory & ~results;
    return on_data && instruction->latency && instruction->operation < OP_PUSH;
}

static uint32_t run_iteration(const struct function *function, const uint32_t *runs,
                              struct pass *pass, struct loop *loop) {
    loop->arithmetic = 0;
    LIST_EACH(b, function->order) {
        const struct block *block = &function->blocks.items[*b];
        for (uint32_t run = 0; run < runs[*b]; run++)
            for (int32_t i = block->first; i < block->first + block->count; i++)
                loop->arithmetic += run_instruction(pass, &function->instructions.items[i]);
    }
    uint32_t latest = 0;
    for (int reg = 0; reg < ALL_REGISTERS; reg++)
        latest = MAX(latest, pass->ready[reg]);
    return latest;
}

/* A sum is read only by instructions of one kind, each of which writes it back. Anything else that
 * holds loaded data from one iteration into the next makes their order matter. */
static bool is_order_dependent(const struct function *function, const uint32_t *runs,
                               uint64_t from_memory) {
    const struct instruction *first_use[ALL_REGISTERS] = {0};
    uint64_t carried = from_memory;
    LIST_EACH(b, function->order) {
        const struct block *block = &function->blocks.items[*b];
        for (int32_t i = block->first; runs[*b] && i < block->first + block->count; i++) {
            const struct instruction *instruction = &function->instructions.items[i];
            uint64_t in_address = operand_inputs(&instruction->memory);
            if (carried & (in_address | (instruction->reads & ~instruction->writes)))
                return true;
            for (uint64_t left = carried & instruction->reads; left; left &= left - 1) {
                const struct instruction **first = &first_use[__builtin_ctzll(left)];
                *first = *first ?: instruction;
                if ((*first)->operation != instruction->operation)
                    return true;
            }
            carried &= ~instruction->writes | instruction->reads;
        }
    }
    return false;
}

static struct spent spent_at(const struct tables *tables, const struct region *region,
                             size_t index) {
    const struct routine *routine = region->routine;
    return cost_table_spent_at(tables->cost_table, routine->module,
                               routine->function->instructions.items[index].address);
}

/* The simulator counts accesses, so a block ran as often as its own did. One that has none is taken
 * to run in every iteration. */
static double simulated_instructions(const struct tables *tables, const struct region *region,
                                     const uint32_t *runs) {
    const struct function *function = region->routine->function;
    double counted = 0, iterations = 0, uncounted_per_iteration = 0;
    for (size_t b = 0; b < function->blocks.count; b++) {
        const struct block *block = &function->blocks.items[b];
        double executions = NAN;
        for (int32_t i = block->first; runs[b] && i < block->first + block->count; i++) {
            const struct instruction *instruction = &function->instructions.items[i];
            struct spent spent = spent_at(tables, region, i);
            if (instruction->memory.access && instruction->operation != OP_PREFETCH)
                executions = fmin(executions, MAX(spent.reads, spent.writes));
        }
        if (isnan(executions)) {
            uncounted_per_iteration += (double)runs[b] * block->count;
        } else {
            counted += executions * block->count;
            iterations = MAX(iterations, executions / runs[b]);
        }
    }
    return counted + iterations * uncounted_per_iteration;
}

static double run_share_of(const struct tables *tables, const struct region *region,
                           const uint32_t *runs) {
    const struct function *function = region->routine->function;
    const struct recording *recording = tables->cost_table->recording;
    double time = 0;
    for (size_t i = 0; i < function->instructions.count; i++)
        time += runs[function->block_of[i]] ? spent_at(tables, region, i).time : 0;
    if (recording->run.source == SOURCE_TIMER)
        return MIN(time / MAX(tables->cost_table->run_weight, 1), 1);
    /* Hardware samples see only accesses, and a simulated run may have lost its end. */
    if (recording->run.source != SOURCE_SIM || !recording->end.cycles)
        return NAN;
    time += simulated_instructions(tables, region, runs) / INSTRUCTIONS_PER_CYCLE;
    return MIN(time / (double)recording->end.cycles, 1);
}

void body_describe(const struct tables *tables, const struct region *region, struct loop *loop) {
    const struct function *function = region->routine->function;
    g_autofree uint32_t *runs = runs_per_iteration(region);
    for (size_t i = 0; i < function->instructions.count; i++) {
        const struct instruction *instruction = &function->instructions.items[i];
        if (!runs[function->block_of[i]])
            continue;
        loop->instructions += runs[function->block_of[i]];
        loop->calls |= instruction->operation == OP_CALL;
        loop->prefetches |= instruction->operation == OP_PREFETCH;
        if (instruction->memory.index >= GENERAL_REGISTERS)
            loop->shape = CODE_GATHER;
        else if (instruction->packed && loop->shape == CODE_SCALAR)
            loop->shape = CODE_PACKED;
    }
    /* Loop-carried latency, in cycles. The first iteration also counts work that later ones
     * overlap, so simulate several and keep only what the last one adds. */
    struct pass pass = {.stack_pointer = register_bit(function->arch->stack_pointer)};
    for (uint32_t iteration = 0, before = 0; iteration < SIMULATED_ITERATIONS; iteration++) {
        uint32_t after = run_iteration(function, runs, &pass, loop);
        loop->carried_latency = region->loop != NONE && after > before ? after - before : 0;
        before = after;
    }
    loop->is_order_dependent = is_order_dependent(function, runs, pass.from_memory);
    loop->trips = region->loop == NONE ? 0 : trips_of(region->routine->values, region->loop);
    loop->run_share = run_share_of(tables, region, runs);
}
