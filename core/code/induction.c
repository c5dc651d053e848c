#include "core/code/induction.h"

#include "core/code/values_private.h"
#include "core/recording/records.h"

enum { INVARIANT_DEPTH_MAX = 5, SYMBOLS_VISITED_MAX = 400, STORES_SCANNED_MAX = 2000 };

/* Unfolded, since folding asks this module's questions. */
static struct affine raw_input(const struct values *values, const struct symbol *symbol,
                               int32_t input) {
    return values_affine(values,
                         g_array_index(values->inputs, int32_t, symbol->first_input + input));
}

static bool loop_stores_at(const struct values *values, int32_t loop, const struct symbol *load) {
    const struct function *function = values->function;
    struct affine address = raw_input(values, load, 0);
    int32_t centre = load->instruction, count = (int32_t)function->instructions.count;
    for (int32_t i = MAX(0, centre - STORES_SCANNED_MAX / 2);
         i < MIN(count, centre + STORES_SCANNED_MAX / 2); i++) {
        if (!(function->instructions.items[i].memory.access & ACCESS_WRITE) ||
            values->steps[i].address == NONE ||
            !function_loop_holds(function, loop, function->block_of[i]))
            continue;
        struct affine stored = values_affine(values, values->steps[i].address);
        if (affine_equal(&stored, &address))
            return true;
        stored.constant = wrapping_sum(stored.constant,
                                       instruction_moved_bytes(&function->instructions.items[i]));
        if (instruction_is_pair(&function->instructions.items[i]) &&
            affine_equal(&stored, &address))
            return true;
    }
    return false;
}

static bool affine_is_invariant(struct values *values, int32_t loop, const struct affine *affine,
                                int depth);

static bool symbol_is_invariant(struct values *values, int32_t loop, int32_t id, int depth) {
    struct symbol symbol = values_symbol(values, id);
    if (!function_loop_holds(values->function, loop, symbol.block))
        return true;
    if (!depth || !symbol.input_count || symbol.kind == SYMBOL_MERGE)
        return false;
    for (int32_t i = 0; i < symbol.input_count; i++) {
        struct affine input = raw_input(values, &symbol, i);
        if (!affine_is_invariant(values, loop, &input, depth - 1))
            return false;
    }
    return symbol.kind != SYMBOL_LOAD || !loop_stores_at(values, loop, &symbol);
}

static bool affine_is_invariant(struct values *values, int32_t loop, const struct affine *affine,
                                int depth) {
    for (int i = 0; i < affine->count; i++)
        if (!symbol_is_invariant(values, loop, affine->terms[i].symbol, depth))
            return false;
    return true;
}

bool induction_is_invariant(struct values *values, int32_t loop, const struct affine *affine) {
    return affine_is_invariant(values, loop, affine, INVARIANT_DEPTH_MAX);
}

static bool affine_step(struct values *values, int32_t loop, const struct affine *affine, int depth,
                        struct affine *step);

static bool symbol_step(struct values *values, int32_t loop, int32_t id, int depth,
                        struct affine *step) {
    struct symbol symbol = values_symbol(values, id);
    *step = affine_of_constant(symbol.kind == SYMBOL_ITERATION && symbol.detail == loop);
    /* An inner loop's count starts afresh on each iteration of this one. */
    if (symbol.kind == SYMBOL_ITERATION ||
        symbol_is_invariant(values, loop, id, INVARIANT_DEPTH_MAX))
        return true;
    if (symbol.kind != SYMBOL_PRODUCT || !depth)
        return false;
    struct affine factors[] = {values_input(values, id, 0), values_input(values, id, 1)};
    for (int moving = 0; moving < 2; moving++) {
        struct affine inner;
        if (induction_is_invariant(values, loop, &factors[!moving]) &&
            affine_step(values, loop, &factors[moving], depth - 1, &inner)) {
            *step = values_multiply(values, NONE, &inner, &factors[!moving]);
            return true;
        }
    }
    return false;
}

static bool affine_step(struct values *values, int32_t loop, const struct affine *affine, int depth,
                        struct affine *step) {
    *step = affine_of_constant(0);
    for (int i = 0; i < affine->count; i++) {
        struct affine part;
        if (!symbol_step(values, loop, affine->terms[i].symbol, depth, &part) ||
            !affine_add(step, &part, affine->terms[i].factor))
            return false;
    }
    return true;
}

bool induction_step(struct values *values, int32_t loop, const struct affine *affine,
                    struct affine *step) {
    return affine_step(values, loop, affine, INVARIANT_DEPTH_MAX, step);
}

bool induction_exit_gap(struct values *values, int32_t loop, const struct block *block,
                        struct affine *gap) {
    const struct function *function = values->function;
    bool leaves = false;
    LIST_EACH(next, block->successors)
        leaves |= block->loop == loop && !function_loop_holds(function, loop, *next);
    for (int32_t i = block->first + block->count - 1; leaves && i >= block->first; i--) {
        const struct instruction *test = &function->instructions.items[i];
        if (test->operation == OP_BRANCH && test->source >= 0)
            return values_register(values, i, test->source, gap);
        if (!test->sets_flags || test->shift ||
            (test->operation != OP_COMPARE && test->operation != OP_SUBTRACT &&
             test->operation != OP_ADD))
            continue;
        struct affine other = affine_of_constant(test->immediate);
        return test->left >= 0 && values_register(values, i, test->left, gap) &&
               (test->source == OPERAND_IMMEDIATE ||
                (test->source >= 0 && values_register(values, i, test->source, &other))) &&
               affine_add(gap, &other, test->operation == OP_ADD ? 1 : -1);
    }
    return false;
}

static void queue_symbols(GArray *queue, const struct affine *affine) {
    for (int i = 0; i < affine->count && queue->len < SYMBOLS_VISITED_MAX; i++) {
        bool queued = false;
        ARRAY_EACH(int32_t, symbol, queue)
            queued |= *symbol == affine->terms[i].symbol;
        if (!queued)
            g_array_append_val(queue, affine->terms[i].symbol);
    }
}

void induction_loads(struct values *values, int32_t loop, const struct affine *affine,
                     GArray *loads) {
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(int32_t));
    queue_symbols(queue, affine);
    for (guint next = 0; next < queue->len; next++) {
        int32_t id = g_array_index(queue, int32_t, next);
        struct symbol symbol = values_symbol(values, id);
        if (symbol_is_invariant(values, loop, id, INVARIANT_DEPTH_MAX))
            continue;
        if (symbol.kind == SYMBOL_LOAD)
            g_array_append_val(loads, id);
        for (int32_t i = 0; symbol.kind != SYMBOL_LOAD && i < symbol.input_count; i++) {
            struct affine input = values_input(values, id, i);
            queue_symbols(queue, &input);
        }
    }
}
