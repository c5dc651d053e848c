#include "analyzer/naming/candidates.h"

#include "analyzer/naming/calls.h"
#include "analyzer/naming/enclosing.h"
#include "analyzer/naming/globals.h"
#include "analyzer/naming/pointers.h"

enum { PROPOSALS_MAX = 24, MOVES_READ_MAX = 12 };

/* A candidate before its type has been walked. */
struct proposal {
    const struct data_type *root;
    struct displacement where;
    bool is_variable;
    struct variable variable;
    enum standing standing;
};

struct proposals {
    const struct flow_query *query;
    const struct form *address;
    int64_t step;
    int count;
    struct proposal items[PROPOSALS_MAX];
};

static struct displacement displacement_of(const struct proposals *all, const struct form *offset) {
    int64_t step = all->step;
    struct displacement where = {.constant = offset->constant, .swept = step != 0};
    for (int i = 0; i < offset->count; i++)
        where.swept |=
            values_atom(all->query->routine->values, offset->terms[i].atom).kind == ATOM_TURN;
    for (int i = 0; i < offset->count; i++)
        where.factors[where.count++] =
            offset->terms[i].factor == INT64_MIN ? 1 : offset->terms[i].factor;
    if (step)
        where.factors[where.count++] = step;
    return where;
}

static bool same_place(const struct displacement *a, const struct displacement *b) {
    return a->constant == b->constant && a->count == b->count &&
           memcmp(a->factors, b->factors, a->count * sizeof *a->factors) == 0;
}

static void propose(struct proposals *all, const struct proposal *proposal) {
    struct proposal *slot = all->count < PROPOSALS_MAX ? &all->items[all->count] : NULL;
    for (struct proposal *old = all->items; old < all->items + all->count; old++) {
        if (data_type_same(old->root, proposal->root) &&
            old->is_variable == proposal->is_variable &&
            old->variable.die.addr == proposal->variable.die.addr &&
            same_place(&old->where, &proposal->where)) {
            old->standing = MAX(old->standing, proposal->standing);
            return;
        }
        if (all->count == PROPOSALS_MAX && old->standing < proposal->standing)
            slot = old;
    }
    if (slot)
        *slot = *proposal;
    all->count = MIN(all->count + 1, PROPOSALS_MAX);
}

static enum standing standing_of(const struct flow_query *query, const struct hint *hint) {
    const struct function *function = query->routine->function;
    int32_t at = query->instruction, from = function->block_of[hint->first];
    /* A store comes just before the range in which its variable lives there. */
    int32_t lead = hint->kind == HINT_OBJECT && hint->for_a_time;
    if (hint->first - lead <= at && at <= hint->last && hint->kind <= HINT_OBJECT)
        return STANDING_IN_SCOPE;
    bool before = from == function->block_of[at]
                      ? hint->first <= at
                      : function_dominates(function, from, function->block_of[at]);
    return before ? STANDING_BEFORE : STANDING_ELSEWHERE;
}

static void propose_object(struct proposals *all, struct hint *hint, struct proposal *proposal) {
    struct routine *routine = all->query->routine;
    bool on_stack = values_on_stack(routine->values, &hint->form);
    if (proposal->standing != STANDING_IN_SCOPE && on_stack && hint->for_a_time)
        return;
    /* Variables of scopes that have ended share their memory with others. */
    if (proposal->standing != STANDING_IN_SCOPE && on_stack)
        proposal->standing = STANDING_ELSEWHERE;
    if (proposal->where.constant < 0 && !proposal->where.count)
        return;
    proposal->root = data_type_of(routine->module->debug, &hint->variable);
    int64_t size = (int64_t)proposal->root->size;
    int64_t slack = proposal->root->kind == DATA_ARRAY && proposal->where.count
                        ? (int64_t)proposal->root->element->size
                        : 0;
    bool inside =
        proposal->where.constant >= 0 && (proposal->where.constant < size + slack || !size);
    /* gcc also places a scalar in whatever member it was copied from, which is not its name. */
    if (!inside || (!on_stack && proposal->root->kind < DATA_ARRAY))
        return;
    proposal->is_variable = true;
    proposal->variable = pointer_variable(routine, hint);
    propose(all, proposal);
}

static void propose_hint(struct proposals *all, struct hint *hint) {
    struct form offset = *all->address;
    if (!form_add(&offset, &hint->form, -1))
        return;
    struct proposal proposal = {.where = displacement_of(all, &offset),
                                .standing = standing_of(all->query, hint)};
    if (hint->kind == HINT_OBJECT) {
        propose_object(all, hint, &proposal);
        return;
    }
    /* A frame or a module holds many objects, so a pointer to one says nothing of the others. */
    bool among_others = values_on_stack(all->query->routine->values, &hint->form) ||
                        form_factor(&hint->form, IMAGE_ATOM) ||
                        form_factor(&hint->form, THREAD_ATOM);
    if (among_others &&
        (offset.count || offset.constant < 0 || proposal.standing != STANDING_IN_SCOPE))
        return;
    struct pointer pointer = pointer_of_hint(all->query, hint);
    if (pointer.to_one && (offset.count || offset.constant))
        return;
    proposal.root = pointer.pointee;
    if (proposal.root && proposal.root->kind != DATA_VOID &&
        (!among_others || (uint64_t)offset.constant < proposal.root->size))
        propose(all, &proposal);
}

static bool slot_in(const struct form *form, uint64_t *slot) {
    *slot = (uint64_t)form->constant;
    return form->count == 1 && form_factor(form, IMAGE_ATOM) == 1;
}

/* The variable that the atom is the module's, the thread's or the GOT's way to. */
static bool find_global(const struct proposals *all, int32_t id, struct global *global) {
    struct routine *routine = all->query->routine;
    struct atom atom = values_atom(routine->values, id);
    int64_t constant = all->address->constant;
    bool in_thread = form_factor(all->address, THREAD_ATOM) == 1;
    struct form from;
    uint64_t slot;
    if (id == IMAGE_ATOM)
        return global_at(routine->module, (uint64_t)constant, false, global);
    if (id == THREAD_ATOM)
        return global_in_thread(routine->module, constant, global);
    if (atom.kind == ATOM_LOAD) {
        from = values_input(routine->values, id, 0);
        return slot_in(&from, &slot) &&
               !ranges_find(module_symbols(routine->module)->objects, slot) &&
               global_of_slot(routine->module, slot, in_thread, constant, global);
    }
    return atom.kind == ATOM_CALL &&
           values_register(routine->values, atom.instruction, convention.arguments[0], &from) &&
           slot_in(&from, &slot) &&
           g_strcmp0(
               callee_of(routine->module, &routine->function->instructions.items[atom.instruction])
                   .name,
               "__tls_get_addr") == 0 &&
           global_of_slot(routine->module, slot, true, constant, global);
}

static void propose_global(struct proposals *all, const struct global *global, struct form rest) {
    rest.constant = global->offset;
    if (global->type)
        propose(all, &(struct proposal){global->type, displacement_of(all, &rest), true,
                                        global->variable, STANDING_IN_SCOPE});
}

static void propose_atom(struct proposals *all, int32_t atom) {
    struct global global;
    if (find_global(all, atom, &global)) {
        struct form rest = form_without(all->address, atom);
        propose_global(all, &global, form_without(&rest, THREAD_ATOM));
    }
    struct hint *definition = pointer_definition(all->query, atom);
    if (definition)
        propose_hint(all, definition);
    GPtrArray *hints = routine_hints(all->query->routine, atom);
    int moves = 0;
    for (guint i = 0; hints && i < hints->len; i++) {
        struct hint *hint = hints->pdata[i];
        if (hint != definition && (hint->kind != HINT_MOVED || moves++ < MOVES_READ_MAX))
            propose_hint(all, hint);
    }
}

static void gather(struct proposals *all) {
    const struct form *address = all->address;
    for (int i = 0; i < address->count; i++)
        if (address->terms[i].factor == 1)
            propose_atom(all, address->terms[i].atom);
    /* Code that is linked to a fixed address has its globals' addresses as plain numbers. */
    struct module_files *module = all->query->routine->module;
    struct global global;
    if (!all->count && module->extent.start &&
        range_holds(module->extent, (uint64_t)address->constant) &&
        global_at(module, (uint64_t)address->constant, false, &global))
        propose_global(all, &global, *address);
}

bool candidate_is_definite(const struct candidate *candidate) {
    return candidate->reading.leaves[0].holder && !candidate->reading.vague;
}

bool candidate_encloses(const struct candidate *outer, const struct candidate *inner) {
    return inner->root->kind == DATA_RECORD && !data_type_same(outer->root, inner->root) &&
           reading_passes(&outer->reading, inner->root);
}

bool candidate_agrees(const struct candidate *a, const struct candidate *b) {
    const struct leaf *left = a->reading.leaves, *right = b->reading.leaves;
    if (left->holder && right->holder)
        return data_type_same(left->holder, right->holder) && strcmp(left->path, right->path) == 0;
    return !left->holder && !right->holder && a->variable.die.addr == b->variable.die.addr;
}

/* A member beats raw bytes, and those beat a pointer that has to be named by where it came from. */
static int worth_of(const struct candidate *candidate) {
    const struct reading *reading = &candidate->reading;
    if (candidate_is_definite(candidate))
        return 4;
    if (reading->leaves[0].holder || candidate->is_variable)
        return 3;
    return candidate->root->kind == DATA_RECORD ? 2 : !reading->vague;
}

/* Positive if `next` is the better, 0 if nothing tells. */
static int compare(const struct candidate *next, const struct candidate *best) {
    bool next_counts = next->standing || !best->standing,
         best_counts = best->standing || !next->standing;
    if (candidate_encloses(next, best))
        return next_counts || best->root->internal ? 1 : -1;
    if (candidate_encloses(best, next))
        return best_counts || next->root->internal ? -1 : 1;
    int worths[] = {worth_of(next), worth_of(best)};
    /* On another path the same bytes may be used as something else. */
    if (worths[0] >= 3 && worths[1] >= 3 && !next->standing != !best->standing)
        return COMPARE(next->standing, best->standing);
    if (worths[0] != worths[1])
        return COMPARE(worths[0], worths[1]);
    if (next->standing != best->standing)
        return COMPARE(next->standing, best->standing);
    return next->standing ? COMPARE(next->root->size, best->root->size) : 0;
}

/* The access misses the struct that its pointer is declared with. That is container_of or a cast,
 * and the compiler may have dropped the variable that it was assigned to. */
static bool find_enclosing(const struct proposals *all, struct candidate *best) {
    for (const struct proposal *inner = all->items; inner < all->items + all->count; inner++) {
        uint64_t offset;
        if (!inner->standing || inner->is_variable || !data_type_is_users(inner->root))
            continue;
        best->root =
            enclosing_in_scope(all->query->routine, all->query->instruction, inner->root, &offset);
        best->where = inner->where;
        best->where.constant = wrapping_sum(best->where.constant, (int64_t)offset);
        best->is_variable = false, best->variable = (struct variable){0},
        best->standing = STANDING_BEFORE;
        if (best->root && best->where.constant >= 0 &&
            (uint64_t)best->where.constant < best->root->size &&
            reading_make(best->root, true, &best->where, &all->query->shape, &best->reading))
            return true;
    }
    return false;
}

/* A loop steps through an untyped block, such as malloc's, by the size of a struct in scope. */
static bool find_by_step(const struct proposals *all, struct candidate *best) {
    struct values *values = all->query->routine->values;
    struct form offset = *all->address;
    int64_t step = 0;
    for (int i = 0; i < all->address->count; i++) {
        struct term term = all->address->terms[i];
        enum atom_kind kind = values_atom(values, term.atom).kind;
        if (kind == ATOM_TURN)
            step = term.factor;
        else if (term.factor == 1 && (kind == ATOM_CALL || kind == ATOM_ENTRY || kind == ATOM_LOAD))
            offset = form_without(&offset, term.atom);
    }
    if (all->count || step <= 0 || offset.count != all->address->count - 1 ||
        values_on_stack(values, all->address))
        return false;
    best->root = element_in_scope(all->query->routine, all->query->instruction, (uint64_t)step);
    best->where = displacement_of(all, &offset);
    best->is_variable = false, best->variable = (struct variable){0},
    best->standing = STANDING_BEFORE;
    return best->root && offset.constant >= 0 && offset.constant < step &&
           reading_make(best->root, true, &best->where, &all->query->shape, &best->reading);
}

bool candidate_find(const struct flow_query *query, const struct form *address, int64_t step,
                    struct candidate *best) {
    struct proposals all;
    all.query = query, all.address = address, all.step = step, all.count = 0;
    gather(&all);
    bool found = false, disputed = false;
    struct candidate next;
    for (const struct proposal *proposal = all.items; proposal < all.items + all.count;
         proposal++) {
        if (!reading_make(proposal->root, !proposal->is_variable, &proposal->where, &query->shape,
                          &next.reading))
            continue;
        next.root = proposal->root, next.where = proposal->where,
        next.standing = proposal->standing;
        next.is_variable = proposal->is_variable, next.variable = proposal->variable;
        int order = found ? compare(&next, best) : 1;
        if (order > 0) {
            disputed &= !next.standing;
            *best = next;
        }
        disputed |= !order && !next.standing && !candidate_agrees(&next, best);
        found = true;
    }
    return found ? !disputed : find_enclosing(&all, best) || find_by_step(&all, best);
}
