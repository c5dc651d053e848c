/* Walks the blocks once, in order, merging values where paths meet. */
#include "core/code/values_private.h"

/* What a loop does, its inner loops included. */
struct changes {
    uint64_t written[(VARIABLES_MAX + 63) / 64]; /* a bit for each variable */
    bool calls;
};

struct pending_merge {
    int32_t symbol, block, variable;
};

int32_t values_add_affine(struct values *values, const struct affine *affine) {
    g_array_append_vals(values->expressions, affine, 1);
    return (int32_t)values->expressions->len - 1;
}

int32_t values_add_symbol(struct values *values, struct symbol symbol, const int32_t *inputs) {
    symbol.first_input = (int32_t)values->inputs->len;
    g_array_append_vals(values->inputs, inputs, symbol.input_count);
    g_array_append_val(values->symbols, symbol);
    return (int32_t)values->symbols->len - 1;
}

int32_t values_add_unknown(struct values *values, struct symbol symbol, const int32_t *inputs) {
    struct affine affine = affine_of_symbol(values_add_symbol(values, symbol, inputs), 1);
    return values_add_affine(values, &affine);
}

struct affine values_multiply(struct values *values, int32_t block, const struct affine *a,
                              const struct affine *b) {
    if (!a->count || !b->count)
        return a->count ? affine_scaled(a, b->constant) : affine_scaled(b, a->constant);
    int64_t divisors[] = {affine_divisor(a), affine_divisor(b)};
    struct affine left = affine_divided(a, divisors[0]), right = affine_divided(b, divisors[1]);
    int32_t inputs[] = {values_add_affine(values, &left), values_add_affine(values, &right)};
    int32_t symbol =
        values_add_symbol(values, (struct symbol){SYMBOL_PRODUCT, block, NONE, 0, 2, 0}, inputs);
    return affine_of_symbol(symbol, wrapping_product(divisors[0], divisors[1]));
}

static void note_changes(const struct values *values, int32_t index, struct changes *changes) {
    const struct instruction *instruction = &values->function->instructions.items[index];
    const struct frame *frame = &values->frame;
    changes->written[0] |= instruction->writes;
    changes->calls |= instruction->operation == OP_CALL;
    int size = frame->touched[index].anchor == ANCHOR_NONE ? 0 : frame_bytes_written(instruction);
    for (int i = 0; size && i < frame->slot_count; i++)
        if (frame_slot_overlaps(&frame->slots[i], frame->touched[index], size))
            changes->written[(ALL_REGISTERS + i) / 64] |= (uint64_t)1 << (ALL_REGISTERS + i) % 64;
}

static struct changes *changes_by_loop(const struct values *values) {
    const struct function *function = values->function;
    struct changes *changes = g_new0(struct changes, function->loops.count + 1);
    for (int32_t i = 0; i < (int32_t)function->instructions.count; i++)
        if (function_loop_at(function, i) != NONE)
            note_changes(values, i, &changes[function_loop_at(function, i)]);
    for (size_t loop = 0; loop < function->loops.count; loop++) {
        int32_t parent = function->loops.items[loop].parent;
        if (parent == NONE)
            continue;
        changes[parent].calls |= changes[loop].calls;
        for (size_t w = 0; w < G_N_ELEMENTS(changes->written); w++)
            changes[parent].written[w] |= changes[loop].written[w];
    }
    return changes;
}

struct walk {
    struct values *values;
    int32_t *on_exit;
    int32_t *at_start;       /* what the function is entered with */
    struct changes *changes; /* by loop */
    GArray *pending;
};

static int32_t *row(const struct values *values, int32_t *table, int32_t block) {
    return table + (size_t)block * values->variable_count;
}

static bool loop_writes(const struct walk *walk, int32_t loop, int variable) {
    return walk->changes[loop].written[variable / 64] >> variable % 64 & 1;
}

static bool loop_lends(const struct walk *walk, int32_t loop, int variable) {
    return variable >= ALL_REGISTERS && walk->changes[loop].calls &&
           walk->values->frame.slots[variable - ALL_REGISTERS].may_escape;
}

/* Whether a path that has not been walked yet may bring another value. */
static bool changes_on_the_way_back(const struct walk *walk, int32_t b, int variable) {
    const struct function *function = walk->values->function;
    const struct block *block = &function->blocks.items[b];
    if (variable == function->arch->stack_pointer)
        return false;
    LIST_EACH(from, block->predecessors) {
        if (function->blocks.items[*from].rank < block->rank)
            continue;
        bool natural = block->loop != NONE && function->loops.items[block->loop].header == b &&
                       function_loop_holds(function, block->loop, *from);
        if (!natural || loop_writes(walk, block->loop, variable) ||
            loop_lends(walk, block->loop, variable))
            return true;
    }
    return false;
}

static int32_t value_on_entry(struct walk *walk, int32_t b, int variable) {
    struct values *values = walk->values;
    const struct block *block = &values->function->blocks.items[b];
    bool seen = b == values->function->entry, differs = false;
    int32_t first = seen ? walk->at_start[variable] : NONE;
    LIST_EACH(from, block->predecessors) {
        int32_t rank = values->function->blocks.items[*from].rank;
        int32_t value = row(values, walk->on_exit, *from)[variable];
        if (rank == NONE || rank >= block->rank || (seen && value == first))
            continue;
        if (seen && variable != values->function->arch->stack_pointer)
            differs |= value == NONE || first == NONE ||
                       !affine_equal(&g_array_index(values->expressions, struct affine, value),
                                     &g_array_index(values->expressions, struct affine, first));
        if (!seen)
            first = value;
        seen = true;
    }
    if (!differs && !changes_on_the_way_back(walk, b, variable))
        return first;
    /* A call forgets a constant that it was lent, but a merge would carry it past the call. */
    if (first != NONE && !values_affine(values, first).count && block->loop != NONE && !differs &&
        loop_lends(walk, block->loop, variable) && !loop_writes(walk, block->loop, variable))
        return NONE;
    int32_t value =
        values_add_unknown(values, (struct symbol){SYMBOL_MERGE, b, NONE, 0, 0, 0}, NULL);
    struct pending_merge merge = {(int32_t)values->symbols->len - 1, b, variable};
    g_array_append_val(walk->pending, merge);
    return value;
}

/* A path on which the variable is unknown brings an unknown of its own, made at its end. */
static void add_merge_input(struct walk *walk, const struct pending_merge *merge, int32_t from,
                            int32_t value) {
    struct values *values = walk->values;
    if (value == NONE)
        value =
            values_add_unknown(values, (struct symbol){SYMBOL_OPAQUE, from, NONE, 0, 0, 0}, NULL);
    g_array_append_val(values->inputs, value);
    g_array_index(values->symbols, struct symbol, merge->symbol).input_count++;
}

static void finish_merge(struct walk *walk, const struct pending_merge *merge) {
    struct values *values = walk->values;
    g_array_index(values->symbols, struct symbol, merge->symbol).first_input =
        (int32_t)values->inputs->len;
    if (merge->block == values->function->entry)
        add_merge_input(walk, merge, NONE, walk->at_start[merge->variable]);
    LIST_EACH(from, values->function->blocks.items[merge->block].predecessors) {
        int32_t *value = &row(values, walk->on_exit, *from)[merge->variable];
        if (values->function->blocks.items[*from].rank != NONE)
            add_merge_input(walk, merge, *from, *value);
    }
}

/* The comparison that found its sides equal, if that is how a loop is left for this block. */
static const struct instruction *equality_leading_to(const struct function *function,
                                                     const struct block *from, int32_t b) {
    if (from->count < 2 || from->loop == NONE || function_loop_holds(function, from->loop, b))
        return NULL;
    const struct instruction *branch = &function->instructions.items[from->first + from->count - 1];
    bool is_taken = (uint64_t)branch->immediate ==
                    function->instructions.items[function->blocks.items[b].first].address;
    return branch->taken_in == (is_taken ? ~STATES_UNEQUAL : STATES_UNEQUAL) &&
                   branch->source < 0 && branch[-1].operation == OP_COMPARE
               ? branch - 1
               : NULL;
}

/* A loop that runs until a pointer equals its end leaves the two the same, and a compiler may go on
 * from either. Only the end still shows how it moves in the loop around. Likewise it may use a
 * spent counter for the number that it counted to. */
static void equate_at_loop_exit(struct values *values, int32_t b, int32_t *state) {
    const struct function *function = values->function;
    const struct block *block = &function->blocks.items[b];
    if (block->predecessors.count != 1)
        return;
    const struct block *from = &function->blocks.items[block->predecessors.items[0]];
    const struct instruction *test = equality_leading_to(function, from, b);
    if (!test || test->left < 0 || state[test->left] == NONE)
        return;
    if (test->source == OPERAND_IMMEDIATE && test->immediate > 0) {
        struct affine end = affine_of_constant(test->immediate);
        state[test->left] = values_add_affine(values, &end);
    }
    const struct block *header = &function->blocks.items[function->loops.items[from->loop].header];
    if ((uint64_t)test[1].immediate != function->instructions.items[header->first].address ||
        test->source < 0 || state[test->source] == NONE)
        return;
    int sides[] = {test->left, test->source};
    for (int side = 0; side < 2; side++) {
        struct affine end = values_affine(values, state[sides[side]]);
        bool from_before = end.count > 0;
        for (int i = 0; i < end.count; i++)
            from_before &= !function_loop_holds(function, from->loop,
                                                values_symbol(values, end.terms[i].symbol).block);
        if (from_before)
            state[sides[!side]] = state[sides[side]];
    }
}

static int32_t *new_table(size_t count) {
    return memset(g_new(int32_t, count + 1), 0xff, (count + 1) * sizeof(int32_t));
}

static void walk_blocks(struct values *values) {
    const struct function *function = values->function;
    size_t cells = function->blocks.count * values->variable_count;
    g_autofree int32_t *on_exit = new_table(cells);
    g_autofree int32_t *at_start = new_table(values->variable_count);
    g_autofree struct changes *changes = changes_by_loop(values);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct pending_merge));
    struct walk walk = {values, on_exit, at_start, changes, pending};
    values->on_entry = new_table(cells);
    for (int reg = 0; reg < function->arch->general_registers; reg++)
        at_start[reg] =
            values_add_unknown(values, (struct symbol){SYMBOL_ENTRY, NONE, NONE, reg, 0, 0}, NULL);
    values->vector_length =
        values_add_unknown(values, (struct symbol){SYMBOL_OPAQUE, NONE, NONE, 0, 0, 0}, NULL);
    for (int32_t loop = 0; loop < (int32_t)function->loops.count; loop++) {
        struct symbol iteration = {
            SYMBOL_ITERATION, function->loops.items[loop].header, NONE, loop, 0, 0};
        values->iterations[loop] = values_add_symbol(values, iteration, NULL);
    }

    LIST_EACH(b, function->order) {
        const struct block *block = &function->blocks.items[*b];
        int32_t *entry = row(values, values->on_entry, *b), state[VARIABLES_MAX];
        for (int variable = 0; variable < values->variable_count; variable++)
            entry[variable] = value_on_entry(&walk, *b, variable);
        equate_at_loop_exit(values, *b, entry);
        memcpy(state, entry, values->variable_count * sizeof *state);
        for (int32_t i = block->first; i < block->first + block->count; i++)
            values_execute(values, i, state);
        memcpy(row(values, on_exit, *b), state, values->variable_count * sizeof *state);
    }
    ARRAY_EACH(struct pending_merge, merge, pending)
        finish_merge(&walk, merge);
}

struct values *values_compute(const struct function *function) {
    struct values *values = g_new0(struct values, 1);
    values->function = function;
    values->symbols = g_array_new(false, false, sizeof(struct symbol));
    values->expressions = g_array_new(false, false, sizeof(struct affine));
    values->inputs = g_array_new(false, false, sizeof(int32_t));
    values->assignments = g_array_new(false, false, sizeof(struct assignment));
    values->folded = g_array_new(false, true, sizeof(int32_t));
    values->iterations = new_table(function->loops.count);
    values->steps = g_new(struct step, function->instructions.count);
    for (size_t i = 0; i < function->instructions.count; i++)
        values->steps[i] = (struct step){.address = NONE, .moved = {NONE, NONE}};
    frame_find(&values->frame, function);
    values->variable_count = ALL_REGISTERS + values->frame.slot_count;
    values_add_symbol(values, (struct symbol){SYMBOL_IMAGE, NONE, NONE, 0, 0, 0}, NULL);
    values_add_symbol(values, (struct symbol){SYMBOL_THREAD, NONE, NONE, 0, 0, 0}, NULL);
    walk_blocks(values);
    return values;
}

void values_free(struct values *values) {
    if (!values)
        return;
    g_array_unref(values->symbols);
    g_array_unref(values->expressions);
    g_array_unref(values->inputs);
    g_array_unref(values->assignments);
    g_array_unref(values->folded);
    g_free(values->frame.touched);
    g_free(values->steps);
    g_free(values->on_entry);
    g_free(values->iterations);
    g_free(values);
}
