#include "core/code/counters.h"

#include "core/code/induction.h"

/* A larger loop is an interpreter's or a main loop, and each look at it would take too long. */
enum { LOOP_BLOCKS_MAX = 400 };
/* A larger step is a hash's multiplier, and wraps around between two readings. */
enum { STEP_MAX = 1 << 22 };

/* What a loop counts with. */
struct induction {
    struct affine value, step;
    struct affine slot; /* with `slot_size`, where it is kept */
    uint8_t slot_size;
    bool is_bounded;
};

static int32_t header_instruction(const struct function *function, int32_t loop) {
    return function->blocks.items[function->loops.items[loop].header].first;
}

static bool counts(struct values *values, int32_t loop, struct induction *found) {
    int32_t top = header_instruction(values_function(values), loop);
    return induction_step(values, loop, &found->value, &found->step) &&
           (found->step.count || (found->step.constant && found->step.constant >= -STEP_MAX &&
                                  found->step.constant <= STEP_MAX)) &&
           expression_for_value(values, top, 0, &found->step).possible &&
           (found->slot_size || expression_for_value(values, top, 0, &found->value).possible);
}

static bool counts_in_slot(struct values *values, int32_t loop, const struct block *block,
                           struct induction *found) {
    const struct function *function = values_function(values);
    for (int32_t i = block->first; block->loop == loop && i < block->first + block->count; i++) {
        const struct memory_operand *memory = &function->instructions.items[i].memory;
        *found = (struct induction){.slot_size = (uint8_t)memory->size};
        if (memory->access & ACCESS_WRITE && (memory->size == 4 || memory->size == WORD_SIZE) &&
            values_address(values, i, &found->slot) && found->slot.count == 1 &&
            values_on_stack(values, &found->slot) &&
            values_slot(values, header_instruction(function, loop), &found->slot, &found->value) &&
            counts(values, loop, found))
            return true;
    }
    return false;
}

/* The answer is the same wherever in the loop it is asked for, so that readings can be compared. */
static bool find_induction(struct values *values, int32_t loop, struct induction *found) {
    const struct function *function = values_function(values);
    size_t blocks = 0;
    LIST_EACH(block, function->blocks)
        blocks += block->loop == loop;
    if (blocks > LOOP_BLOCKS_MAX ||
        !function->blocks.items[function->loops.items[loop].header].count)
        return false;
    *found = (struct induction){.is_bounded = true};
    LIST_EACH(block, function->blocks)
        if (induction_exit_gap(values, loop, block, &found->value) && counts(values, loop, found))
            return true;
    found->is_bounded = false;
    for (int reg = 0; reg < function->arch->general_registers; reg++)
        if (values_register(values, header_instruction(function, loop), reg, &found->value) &&
            counts(values, loop, found))
            return true;
    LIST_EACH(block, function->blocks)
        if (counts_in_slot(values, loop, block, found))
            return true;
    return false;
}

static struct counter counter_for(struct values *values, int32_t loop, int32_t at, uint64_t lost,
                                  const struct induction *induction) {
    const struct function *function = values_function(values);
    return (struct counter){
        function->instructions.items[header_instruction(function, loop)].address,
        expression_for_value(values, at, lost,
                             induction->slot_size ? &induction->slot : &induction->value),
        expression_for_value(values, at, lost, &induction->step),
        induction->slot_size,
        false,
        induction->is_bounded};
}

static struct counters *work_out(struct decoded *decoded, uint64_t address, bool in_call) {
    struct counter found[COUNTERS_MAX];
    int count = 0;
    bool uncounted = false;
    int32_t at = !decoded  ? NONE
                 : in_call ? function_index_before(decoded->function, address)
                           : function_index_at(decoded->function, address);
    for (int32_t loop = at == NONE ? NONE : function_loop_at(decoded->function, at);
         loop != NONE && count < COUNTERS_MAX; loop = decoded->function->loops.items[loop].parent) {
        uint64_t lost = in_call ? decoded->function->instructions.items[at].writes &
                                      ~register_bit(decoded->function->arch->stack_pointer)
                                : 0;
        struct induction induction;
        bool is_counted = find_induction(decoded_values(decoded), loop, &induction);
        if (is_counted) {
            found[count] = counter_for(decoded->values, loop, at, lost, &induction);
            found[count++].has_uncounted_inside = uncounted;
        }
        uncounted = !is_counted;
    }
    struct counters *counters = g_malloc(sizeof *counters + count * sizeof *found);
    counters->has_uncounted_outside = uncounted;
    counters->count = count;
    memcpy(counters->all, found, count * sizeof *found);
    return counters;
}

GHashTable *counters_table_new(void) {
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

const struct counters *counters_at(struct decoder *decoder, GHashTable *known, uint64_t address,
                                   bool in_call) {
    uint64_t key = address ^ (uint64_t)in_call << 63;
    struct counters *counters = g_hash_table_lookup(known, &key);
    if (!counters) {
        counters = work_out(decoder_around(decoder, address - in_call), address, in_call);
        counters->key = key;
        g_hash_table_add(known, counters);
    }
    return counters;
}
