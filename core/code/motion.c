#include "core/code/motion.h"

#include "core/code/values_private.h"
#include "core/recording/records.h"

enum { FIXED_DEPTH_MAX = 5, ATOMS_VISITED_MAX = 400, STORES_SCANNED_MAX = 2000 };

/* Unfolded, since folding asks this module's questions. */
static struct form raw_input(const struct values *values, const struct atom *atom, int32_t input) {
    return values_form(values, g_array_index(values->inputs, int32_t, atom->first_input + input));
}

static bool loop_stores_at(const struct values *values, int32_t loop, const struct atom *load) {
    const struct function *function = values->function;
    struct form address = raw_input(values, load, 0);
    int32_t centre = load->instruction, count = (int32_t)function->instructions.count;
    for (int32_t i = MAX(0, centre - STORES_SCANNED_MAX / 2);
         i < MIN(count, centre + STORES_SCANNED_MAX / 2); i++) {
        if (!(function->instructions.items[i].memory.access & ACCESS_WRITE) ||
            values->steps[i].address == NONE ||
            !function_loop_holds(function, loop, function->block_of[i]))
            continue;
        struct form stored = values_form(values, values->steps[i].address);
        if (form_equal(&stored, &address))
            return true;
    }
    return false;
}

static bool form_is_fixed(struct values *values, int32_t loop, const struct form *form, int depth);

static bool atom_is_fixed(struct values *values, int32_t loop, int32_t id, int depth) {
    struct atom atom = values_atom(values, id);
    if (!function_loop_holds(values->function, loop, atom.block))
        return true;
    if (!depth || !atom.input_count || atom.kind == ATOM_MERGE)
        return false;
    for (int32_t i = 0; i < atom.input_count; i++) {
        struct form input = raw_input(values, &atom, i);
        if (!form_is_fixed(values, loop, &input, depth - 1))
            return false;
    }
    return atom.kind != ATOM_LOAD || !loop_stores_at(values, loop, &atom);
}

static bool form_is_fixed(struct values *values, int32_t loop, const struct form *form, int depth) {
    for (int i = 0; i < form->count; i++)
        if (!atom_is_fixed(values, loop, form->terms[i].atom, depth))
            return false;
    return true;
}

bool motion_is_fixed(struct values *values, int32_t loop, const struct form *form) {
    return form_is_fixed(values, loop, form, FIXED_DEPTH_MAX);
}

static bool form_step(struct values *values, int32_t loop, const struct form *form, int depth,
                      struct form *step);

static bool atom_step(struct values *values, int32_t loop, int32_t id, int depth,
                      struct form *step) {
    struct atom atom = values_atom(values, id);
    *step = form_of_constant(atom.kind == ATOM_TURN && atom.detail == loop);
    /* An inner loop's count starts afresh on each turn of this one. */
    if (atom.kind == ATOM_TURN || atom_is_fixed(values, loop, id, FIXED_DEPTH_MAX))
        return true;
    if (atom.kind != ATOM_PRODUCT || !depth)
        return false;
    struct form factors[] = {values_input(values, id, 0), values_input(values, id, 1)};
    for (int moving = 0; moving < 2; moving++) {
        struct form inner;
        if (motion_is_fixed(values, loop, &factors[!moving]) &&
            form_step(values, loop, &factors[moving], depth - 1, &inner)) {
            *step = values_multiply(values, NONE, &inner, &factors[!moving]);
            return true;
        }
    }
    return false;
}

static bool form_step(struct values *values, int32_t loop, const struct form *form, int depth,
                      struct form *step) {
    *step = form_of_constant(0);
    for (int i = 0; i < form->count; i++) {
        struct form part;
        if (!atom_step(values, loop, form->terms[i].atom, depth, &part) ||
            !form_add(step, &part, form->terms[i].factor))
            return false;
    }
    return true;
}

bool motion_step(struct values *values, int32_t loop, const struct form *form, struct form *step) {
    return form_step(values, loop, form, FIXED_DEPTH_MAX, step);
}

static void queue_atoms(GArray *queue, const struct form *form) {
    for (int i = 0; i < form->count && queue->len < ATOMS_VISITED_MAX; i++) {
        bool queued = false;
        ARRAY_EACH(int32_t, atom, queue)
            queued |= *atom == form->terms[i].atom;
        if (!queued)
            g_array_append_val(queue, form->terms[i].atom);
    }
}

void motion_loads(struct values *values, int32_t loop, const struct form *form, GArray *loads) {
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(int32_t));
    queue_atoms(queue, form);
    for (guint next = 0; next < queue->len; next++) {
        int32_t id = g_array_index(queue, int32_t, next);
        struct atom atom = values_atom(values, id);
        if (atom_is_fixed(values, loop, id, FIXED_DEPTH_MAX))
            continue;
        if (atom.kind == ATOM_LOAD)
            g_array_append_val(loads, id);
        for (int32_t i = 0; atom.kind != ATOM_LOAD && i < atom.input_count; i++) {
            struct form input = values_input(values, id, i);
            queue_atoms(queue, &input);
        }
    }
}
