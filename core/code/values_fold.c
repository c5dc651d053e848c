/* Answers questions about values, rewriting on the way each merge that is really a loop counter or
 * that has only one outcome. */
#include "core/code/motion.h"
#include "core/code/values_private.h"

/* In values->folded, which otherwise holds the folded value plus FIRST_FOLDED. */
enum { NOT_FOLDED, FOLDING, FIRST_FOLDED };
enum { FOLD_DEPTH_MAX = 200, SEE_THROUGH_DEPTH = 4 };

const struct function *values_function(const struct values *values) {
    return values->function;
}

struct atom values_atom(const struct values *values, int32_t atom) {
    return g_array_index(values->atoms, struct atom, atom);
}

static int32_t input_of(const struct values *values, const struct atom *atom, int32_t input) {
    return g_array_index(values->inputs, int32_t, atom->first_input + input);
}

static bool is_loop_merge(const struct values *values, const struct atom *atom) {
    const struct function *function = values->function;
    int32_t loop = function->blocks.items[atom->block].loop;
    return atom->instruction == NONE && loop != NONE &&
           function->loops.items[loop].header == atom->block;
}

/* Replaces the merges within the loop whose paths all bring the same, as when both arms of a
 * branch step the counter. It folds nothing else, since the loop's own merges are still open. */
static struct form see_through(struct values *values, int32_t value, int32_t loop, int depth) {
    struct form form = values_form(values, value), result = form;
    for (int i = 0; depth && i < form.count; i++) {
        int32_t id = form.terms[i].atom;
        struct atom atom = values_atom(values, id);
        if (atom.kind != ATOM_MERGE || !function_loop_holds(values->function, loop, atom.block) ||
            is_loop_merge(values, &atom) || atom.input_count > SEE_THROUGH_DEPTH)
            continue;
        struct form common = see_through(values, input_of(values, &atom, 0), loop, depth - 1);
        bool agree = true;
        for (int32_t input = 1; agree && input < atom.input_count; input++) {
            struct form other =
                see_through(values, input_of(values, &atom, input), loop, depth - 1);
            agree = form_equal(&common, &other);
        }
        struct form replaced = form_without(&result, id);
        if (agree && form_add(&replaced, &common, form.terms[i].factor))
            result = replaced;
    }
    return result;
}

static struct form fold_form(struct values *values, const struct form *form);

/* first + step * turn, if every way round the loop adds the same unchanging step. */
static bool fold_counter(struct values *values, int32_t id, struct form *result) {
    struct atom atom = values_atom(values, id);
    int32_t loop = values->function->blocks.items[atom.block].loop;
    struct form step = {0}, firsts[TERMS_MAX];
    int steps = 0, first_count = 0;
    for (int32_t i = 0; i < atom.input_count; i++) {
        struct form input =
            see_through(values, input_of(values, &atom, i), loop, SEE_THROUGH_DEPTH);
        struct form rest = form_without(&input, id);
        if (!motion_is_fixed(values, loop, &rest))
            return false;
        if (form_factor(&input, id) == 1 && (!steps++ || form_equal(&step, &rest)))
            step = rest;
        else if (!form_factor(&input, id) && first_count < TERMS_MAX)
            firsts[first_count++] = input;
        else
            return false;
    }
    /* A fixed value that comes round the loop restarts the counter, so it is not a first value. */
    int entries = atom.block == values->function->entry;
    LIST_EACH(from, values->function->blocks.items[atom.block].predecessors)
        entries += values->function->blocks.items[*from].rank != NONE &&
                   !function_loop_holds(values->function, loop, *from);
    if (!steps || !first_count || first_count != entries)
        return false;

    int32_t inputs[TERMS_MAX];
    for (int i = 0; i < first_count; i++)
        inputs[i] = values_add_form(values, &firsts[i]);
    int32_t before = values->function->blocks.items[atom.block].dominator;
    struct atom start = {ATOM_MERGE, before, before == NONE ? NONE : 0, 0, first_count, 0};
    *result = values_fold(values, first_count == 1 || before == NONE
                                      ? inputs[0]
                                      : values_add_unknown(values, start, inputs));
    struct form turn = form_of_atom(values->turns[loop], 1);
    step = fold_form(values, &step);
    struct form travelled = values_multiply(values, atom.block, &step, &turn);
    return form_add(result, &travelled, 1);
}

static bool fold_single_outcome(struct values *values, int32_t id, struct form *result) {
    struct atom atom = values_atom(values, id);
    struct form itself = form_of_atom(id, 1);
    bool seen = false;
    for (int32_t i = 0; i < atom.input_count; i++) {
        struct form input = values_fold(values, input_of(values, &atom, i));
        if (form_equal(&input, &itself))
            continue;
        if (form_factor(&input, id) || (seen && !form_equal(&input, result)))
            return false;
        *result = input;
        seen = true;
    }
    return seen;
}

static struct form fold_atom(struct values *values, int32_t id) {
    struct atom atom = values_atom(values, id);
    struct form result = form_of_atom(id, 1);
    if (atom.kind != ATOM_MERGE || values->fold_depth > FOLD_DEPTH_MAX)
        return result;
    if (values->folded->len < values->atoms->len)
        g_array_set_size(values->folded, values->atoms->len);
    int32_t known = g_array_index(values->folded, int32_t, id);
    if (known != NOT_FOLDED)
        return known == FOLDING ? result : values_form(values, known - FIRST_FOLDED);

    g_array_index(values->folded, int32_t, id) = FOLDING;
    values->fold_depth++;
    struct form folded;
    if ((is_loop_merge(values, &atom) && fold_counter(values, id, &folded)) ||
        fold_single_outcome(values, id, &folded))
        result = folded;
    values->fold_depth--;
    g_array_index(values->folded, int32_t, id) = values_add_form(values, &result) + FIRST_FOLDED;
    return result;
}

static struct form fold_form(struct values *values, const struct form *form) {
    bool has_merge = false;
    for (int i = 0; i < form->count; i++)
        has_merge |= values_atom(values, form->terms[i].atom).kind == ATOM_MERGE;
    if (!has_merge)
        return *form;
    struct form result = form_of_constant(form->constant);
    for (int i = 0; i < form->count; i++) {
        struct form part = fold_atom(values, form->terms[i].atom);
        if (!form_add(&result, &part, form->terms[i].factor))
            return *form;
    }
    return result;
}

struct form values_fold(struct values *values, int32_t value) {
    struct form form = values_form(values, value);
    return fold_form(values, &form);
}

struct form values_input(struct values *values, int32_t atom, int32_t input) {
    struct atom found = values_atom(values, atom);
    return values_fold(values, input_of(values, &found, input));
}

static bool answer(struct values *values, int32_t value, struct form *form) {
    if (value != NONE)
        *form = values_fold(values, value);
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

bool values_register(struct values *values, int32_t instruction, int reg, struct form *form) {
    return answer(values, value_before(values, instruction, reg), form);
}

bool values_slot(struct values *values, int32_t instruction, const struct form *address,
                 struct form *form) {
    if (address->count != 1 || !values_on_stack(values, address))
        return false;
    struct atom anchor = values_atom(values, address->terms[0].atom);
    struct stack_address place = {anchor.kind == ATOM_STACK ? anchor.instruction : ANCHOR_ENTRY,
                                  address->constant};
    int slot = frame_slot_at(&values->frame, place);
    return slot != NONE &&
           answer(values, value_before(values, instruction, ALL_REGISTERS + slot), form);
}

bool values_address(struct values *values, int32_t instruction, struct form *form) {
    return answer(values, values->steps[instruction].address, form);
}

bool values_moved(struct values *values, int32_t instruction, struct form *form) {
    return answer(values, values->steps[instruction].moved, form);
}

bool values_on_stack(const struct values *values, const struct form *form) {
    for (int i = 0; i < form->count; i++) {
        int32_t atom = form->terms[i].atom;
        if (form->terms[i].factor == 1 && (atom == FIRST_ENTRY_ATOM + convention.stack_pointer ||
                                           values_atom(values, atom).kind == ATOM_STACK))
            return true;
    }
    return false;
}
