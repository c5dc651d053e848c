/* Answers questions about values, rewriting on the way each merge that is really a loop counter or
 * that has only one outcome. */
#include "core/code/induction.h"
#include "core/code/values_private.h"

/* In values->folded, which otherwise holds the folded value plus FIRST_FOLDED. */
enum { NOT_FOLDED, FOLDING, FIRST_FOLDED };
enum { FOLD_DEPTH_MAX = 200, SEE_THROUGH_DEPTH = 4 };

const struct function *values_function(const struct values *values) {
    return values->function;
}

struct symbol values_symbol(const struct values *values, int32_t symbol) {
    return g_array_index(values->symbols, struct symbol, symbol);
}

static int32_t input_of(const struct values *values, const struct symbol *symbol, int32_t input) {
    return g_array_index(values->inputs, int32_t, symbol->first_input + input);
}

static bool is_loop_merge(const struct values *values, const struct symbol *symbol) {
    const struct function *function = values->function;
    int32_t loop = function->blocks.items[symbol->block].loop;
    return symbol->instruction == NONE && loop != NONE &&
           function->loops.items[loop].header == symbol->block;
}

/* Replaces the merges within the loop whose paths all bring the same, as when both arms of a
 * branch step the counter. It folds nothing else, since the loop's own merges are still open. */
static struct affine see_through(struct values *values, int32_t value, int32_t loop, int depth) {
    struct affine affine = values_affine(values, value), result = affine;
    for (int i = 0; depth && i < affine.count; i++) {
        int32_t id = affine.terms[i].symbol;
        struct symbol symbol = values_symbol(values, id);
        if (symbol.kind != SYMBOL_MERGE ||
            !function_loop_holds(values->function, loop, symbol.block) ||
            is_loop_merge(values, &symbol) || symbol.input_count > SEE_THROUGH_DEPTH)
            continue;
        struct affine common = see_through(values, input_of(values, &symbol, 0), loop, depth - 1);
        bool agree = true;
        for (int32_t input = 1; agree && input < symbol.input_count; input++) {
            struct affine other =
                see_through(values, input_of(values, &symbol, input), loop, depth - 1);
            agree = affine_equal(&common, &other);
        }
        struct affine replaced = affine_without(&result, id);
        if (agree && affine_add(&replaced, &common, affine.terms[i].factor))
            result = replaced;
    }
    return result;
}

static struct affine fold_affine(struct values *values, const struct affine *affine);

/* first + step * iteration, if every way round the loop adds the same unchanging step. */
static bool fold_counter(struct values *values, int32_t id, struct affine *result) {
    struct symbol symbol = values_symbol(values, id);
    int32_t loop = values->function->blocks.items[symbol.block].loop;
    struct affine step = {0}, firsts[TERMS_MAX];
    int steps = 0, first_count = 0;
    for (int32_t i = 0; i < symbol.input_count; i++) {
        struct affine input =
            see_through(values, input_of(values, &symbol, i), loop, SEE_THROUGH_DEPTH);
        struct affine rest = affine_without(&input, id);
        if (!induction_is_invariant(values, loop, &rest))
            return false;
        if (affine_factor(&input, id) == 1 && (!steps++ || affine_equal(&step, &rest)))
            step = rest;
        else if (!affine_factor(&input, id) && first_count < TERMS_MAX)
            firsts[first_count++] = input;
        else
            return false;
    }
    /* An invariant value that comes round the loop restarts the counter, so it is not a first
     * value. */
    int entries = symbol.block == values->function->entry;
    LIST_EACH(from, values->function->blocks.items[symbol.block].predecessors)
        entries += values->function->blocks.items[*from].rank != NONE &&
                   !function_loop_holds(values->function, loop, *from);
    if (!steps || !first_count || first_count != entries)
        return false;

    int32_t inputs[TERMS_MAX];
    for (int i = 0; i < first_count; i++)
        inputs[i] = values_add_affine(values, &firsts[i]);
    int32_t before = values->function->blocks.items[symbol.block].dominator;
    struct symbol start = {SYMBOL_MERGE, before, before == NONE ? NONE : 0, 0, first_count, 0};
    *result = values_fold(values, first_count == 1 || before == NONE
                                      ? inputs[0]
                                      : values_add_unknown(values, start, inputs));
    struct affine iteration = affine_of_symbol(values->iterations[loop], 1);
    step = fold_affine(values, &step);
    struct affine travelled = values_multiply(values, symbol.block, &step, &iteration);
    return affine_add(result, &travelled, 1);
}

static bool fold_single_outcome(struct values *values, int32_t id, struct affine *result) {
    struct symbol symbol = values_symbol(values, id);
    struct affine itself = affine_of_symbol(id, 1);
    bool seen = false;
    for (int32_t i = 0; i < symbol.input_count; i++) {
        struct affine input = values_fold(values, input_of(values, &symbol, i));
        if (affine_equal(&input, &itself))
            continue;
        if (affine_factor(&input, id) || (seen && !affine_equal(&input, result)))
            return false;
        *result = input;
        seen = true;
    }
    return seen;
}

/* A factor that is kept in a register may turn out to be the same number on every path. */
static bool fold_product(struct values *values, int32_t id, struct affine *result) {
    struct affine a = values_input(values, id, 0), b = values_input(values, id, 1);
    if (a.count && b.count)
        return false;
    *result = values_multiply(values, NONE, &a, &b);
    return true;
}

static bool may_fold(enum symbol_kind kind) {
    return kind == SYMBOL_MERGE || kind == SYMBOL_PRODUCT;
}

static struct affine fold_symbol(struct values *values, int32_t id) {
    struct symbol symbol = values_symbol(values, id);
    struct affine result = affine_of_symbol(id, 1);
    if (!may_fold(symbol.kind) || values->fold_depth > FOLD_DEPTH_MAX)
        return result;
    if (values->folded->len < values->symbols->len)
        g_array_set_size(values->folded, values->symbols->len);
    int32_t known = g_array_index(values->folded, int32_t, id);
    if (known != NOT_FOLDED)
        return known == FOLDING ? result : values_affine(values, known - FIRST_FOLDED);

    g_array_index(values->folded, int32_t, id) = FOLDING;
    values->fold_depth++;
    struct affine folded;
    if (symbol.kind == SYMBOL_PRODUCT
            ? fold_product(values, id, &folded)
            : (is_loop_merge(values, &symbol) && fold_counter(values, id, &folded)) ||
                  fold_single_outcome(values, id, &folded))
        result = folded;
    values->fold_depth--;
    g_array_index(values->folded, int32_t, id) = values_add_affine(values, &result) + FIRST_FOLDED;
    return result;
}

static struct affine fold_affine(struct values *values, const struct affine *affine) {
    bool is_open = false;
    for (int i = 0; i < affine->count; i++)
        is_open |= may_fold(values_symbol(values, affine->terms[i].symbol).kind);
    if (!is_open)
        return *affine;
    struct affine result = affine_of_constant(affine->constant);
    for (int i = 0; i < affine->count; i++) {
        struct affine part = fold_symbol(values, affine->terms[i].symbol);
        if (!affine_add(&result, &part, affine->terms[i].factor))
            return *affine;
    }
    return result;
}

struct affine values_fold(struct values *values, int32_t value) {
    struct affine affine = values_affine(values, value);
    return fold_affine(values, &affine);
}

struct affine values_input(struct values *values, int32_t symbol, int32_t input) {
    struct symbol found = values_symbol(values, symbol);
    return values_fold(values, input_of(values, &found, input));
}

static bool answer(struct values *values, int32_t value, struct affine *affine) {
    if (value != NONE)
        *affine = values_fold(values, value);
    return value != NONE;
}

static int32_t value_before(const struct values *values, int32_t instruction, int variable) {
    int32_t block = values->function->block_of[instruction];
    for (int32_t i = instruction - 1; i >= values->function->blocks.items[block].first; i--) {
        const struct step *step = &values->steps[i];
        for (int32_t k = step->assignment_count; k-- > 0;) {
            const struct assignment *assignment =
                &g_array_index(values->assignments, struct assignment, step->first_assignment + k);
            if (assignment->variable == variable)
                return assignment->value;
        }
    }
    return values->on_entry[(size_t)block * values->variable_count + variable];
}

bool values_register(struct values *values, int32_t instruction, int reg, struct affine *affine) {
    return answer(values, value_before(values, instruction, reg), affine);
}

bool values_slot(struct values *values, int32_t instruction, const struct affine *address,
                 struct affine *affine) {
    if (address->count != 1 || !values_on_stack(values, address))
        return false;
    struct symbol anchor = values_symbol(values, address->terms[0].symbol);
    struct stack_address place = {anchor.kind == SYMBOL_STACK ? anchor.instruction : ANCHOR_ENTRY,
                                  address->constant};
    int slot = frame_slot_at(&values->frame, place);
    return slot != NONE &&
           answer(values, value_before(values, instruction, ALL_REGISTERS + slot), affine);
}

bool values_address(struct values *values, int32_t instruction, struct affine *affine) {
    return answer(values, values->steps[instruction].address, affine);
}

bool values_moved(struct values *values, int32_t instruction, int half, struct affine *affine) {
    return answer(values, values->steps[instruction].moved[half], affine);
}

int64_t values_load_offset(const struct values *values, int32_t load) {
    struct symbol symbol = values_symbol(values, load);
    int32_t whole = values->steps[symbol.instruction].address;
    return whole == NONE
               ? 0
               : wrapping_difference(values_affine(values, input_of(values, &symbol, 0)).constant,
                                     values_affine(values, whole).constant);
}

bool values_on_stack(const struct values *values, const struct affine *affine) {
    for (int i = 0; i < affine->count; i++) {
        int32_t symbol = affine->terms[i].symbol;
        if (affine->terms[i].factor == 1 &&
            (symbol == FIRST_ENTRY_SYMBOL + values->function->arch->stack_pointer ||
             values_symbol(values, symbol).kind == SYMBOL_STACK))
            return true;
    }
    return false;
}
