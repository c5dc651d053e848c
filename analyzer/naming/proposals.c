#include "analyzer/naming/proposals.h"

#include "analyzer/naming/calls.h"
#include "analyzer/naming/globals.h"
#include "analyzer/naming/pointers.h"
#include "analyzer/naming/storage.h"

enum { MOVES_READ_MAX = 12, BASES_NESTED_MAX = 6, REGISTER_SIZE_MAX = 64 };

struct displacement proposals_displacement(const struct proposals *all,
                                           const struct affine *offset) {
    int64_t step = all->step;
    struct displacement where = {.constant = offset->constant, .swept = step != 0};
    for (int i = 0; i < offset->count; i++)
        where.swept |= values_symbol(all->query->routine->values, offset->terms[i].symbol).kind ==
                       SYMBOL_ITERATION;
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

/* gcc places a variable that registers can hold in whatever memory it was copied from, which is not
 * its name. A struct of the user's is still that memory's type. */
static bool may_be_a_copy(struct hint *hint, const struct data_type *type) {
    if (type->kind < DATA_ARRAY || storage_is_simd(type))
        return true;
    if (!type->size || (!hint->depth && dwarf_tag(&hint->variable) == DW_TAG_formal_parameter))
        return false;
    return type->kind == DATA_ARRAY ? type->size <= REGISTER_SIZE_MAX
                                    : type->internal && type->size <= 2 * WORD_SIZE;
}

static void propose_object(struct proposals *all, struct hint *hint, struct proposal *proposal) {
    struct routine *routine = all->query->routine;
    bool on_stack = values_on_stack(routine->values, &hint->affine);
    if (hint->captured)
        proposal->standing = STANDING_IN_SCOPE;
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
    if (!inside || (!on_stack && !hint->captured && may_be_a_copy(hint, proposal->root)))
        return;
    proposal->is_variable = true;
    proposal->variable = pointer_variable(routine, hint->variable);
    propose(all, proposal);
}

/* A virtual base lies at a distance that is read from before the virtual table's start. */
static bool is_base_distance(struct values *values, struct term term) {
    if (term.factor != 1 || values_symbol(values, term.symbol).kind != SYMBOL_LOAD)
        return false;
    struct affine from = values_input(values, term.symbol, 0);
    return from.count == 1 && from.constant <= -3 * WORD_SIZE &&
           values_symbol(values, from.terms[0].symbol).kind == SYMBOL_LOAD;
}

static void find_virtual_bases(const struct data_type *record, int depth,
                               const struct data_type **found, bool *several) {
    LIST_EACH(member, data_type_opened(record)->members) {
        if (member->kind == MEMBER_VIRTUAL_BASE) {
            *several |= *found && !data_type_same(*found, member->type);
            *found = member->type;
        }
        if ((member->kind == MEMBER_BASE || member->kind == MEMBER_VIRTUAL_BASE) &&
            depth < BASES_NESTED_MAX)
            find_virtual_bases(member->type, depth + 1, found, several);
    }
}

/* False if the access goes to a virtual base that cannot be told. */
static bool enter_virtual_base(const struct proposals *all, struct affine offset,
                               struct proposal *proposal) {
    for (int i = 0; proposal->root->kind == DATA_RECORD && i < offset.count; i++) {
        if (!is_base_distance(all->query->routine->values, offset.terms[i]))
            continue;
        const struct data_type *base = NULL;
        bool several = false;
        find_virtual_bases(proposal->root, 0, &base, &several);
        offset = affine_without(&offset, offset.terms[i].symbol);
        proposal->root = base;
        proposal->where = proposals_displacement(all, &offset);
        return base && !several;
    }
    return true;
}

/* The variable is an element at an index that its location does not tell. Only an address that is
 * indexed in the same steps, and otherwise lies within that element, can be in it. */
static bool shares_index(const struct hint *hint, const struct affine *offset,
                         const struct proposal *proposal) {
    struct affine index = *offset;
    index.constant = 0;
    return proposal->standing && data_type_is_users(proposal->root) && index.count &&
           affine_divisor(&index) % hint->spread == 0 &&
           (uint64_t)offset->constant < proposal->root->size;
}

static void propose_hint(struct proposals *all, struct hint *hint) {
    struct affine offset = *all->address;
    if ((hint->state == HINT_READ && !hint->pointer.pointee) || hint->kind == HINT_INDIRECT ||
        !affine_add(&offset, &hint->affine, -1))
        return;
    struct proposal proposal = {.where = proposals_displacement(all, &offset),
                                .standing = standing_of(all->query, hint)};
    if (hint->kind == HINT_OBJECT) {
        propose_object(all, hint, &proposal);
        return;
    }
    /* A frame or a module holds many objects, so a pointer to one says nothing of the others. */
    bool among_others = values_on_stack(all->query->routine->values, &hint->affine) ||
                        affine_factor(&hint->affine, IMAGE_SYMBOL) ||
                        affine_factor(&hint->affine, THREAD_SYMBOL);
    if (among_others &&
        (offset.count || offset.constant < 0 || proposal.standing != STANDING_IN_SCOPE))
        return;
    struct pointer pointer = pointer_of_hint(all->query, hint);
    if (pointer.to_one && (offset.count || offset.constant))
        return;
    proposal.root = pointer.pointee;
    if (hint->spread && !(proposal.root && shares_index(hint, &offset, &proposal)))
        return;
    /* clang passes a variable-length array as a reference to its first element. */
    if (pointer.referent.addr && proposal.root && !data_type_is_users(proposal.root) &&
        (proposal.root->kind >= DATA_ARRAY || (!offset.count && !offset.constant))) {
        proposal.is_variable = true;
        proposal.variable = pointer_variable(all->query->routine, pointer.referent);
    }
    all->from_void |= proposal.root && proposal.root->kind == DATA_VOID;
    if (proposal.root && !enter_virtual_base(all, offset, &proposal))
        return;
    if (proposal.root && proposal.root->kind != DATA_VOID &&
        (!among_others || (uint64_t)offset.constant < proposal.root->size))
        propose(all, &proposal);
}

static bool slot_in(const struct affine *affine, uint64_t *slot) {
    *slot = (uint64_t)affine->constant;
    return affine->count == 1 && affine_factor(affine, IMAGE_SYMBOL) == 1;
}

/* The variable that the symbol is the module's, the thread's or the GOT's way to. */
static bool find_global(const struct proposals *all, int32_t id, struct global *global) {
    struct routine *routine = all->query->routine;
    struct symbol symbol = values_symbol(routine->values, id);
    int64_t constant = all->address->constant;
    bool in_thread = affine_factor(all->address, THREAD_SYMBOL) == 1;
    struct affine from;
    uint64_t slot;
    if (id == IMAGE_SYMBOL)
        return global_at(routine->module, (uint64_t)constant, false, global);
    if (id == THREAD_SYMBOL)
        return global_in_thread(routine->module, constant, global);
    if (symbol.kind == SYMBOL_LOAD) {
        from = values_input(routine->values, id, 0);
        return slot_in(&from, &slot) &&
               !ranges_find(module_symbols(routine->module)->objects, slot) &&
               global_of_slot(routine->module, slot, in_thread, constant, global);
    }
    if (symbol.kind != SYMBOL_CALL ||
        !values_register(routine->values, symbol.instruction, routine->function->arch->arguments[0],
                         &from) ||
        !slot_in(&from, &slot))
        return false;
    /* A TLS descriptor's function gives the distance from the thread pointer. */
    const struct instruction *call = &routine->function->instructions.items[symbol.instruction];
    return (in_thread || g_strcmp0(callee_of(routine->module, call).name, "__tls_get_addr") == 0) &&
           global_of_slot(routine->module, slot, true, constant, global);
}

static void propose_global(struct proposals *all, const struct global *global, struct affine rest) {
    rest.constant = global->offset;
    if (global->type)
        propose(all, &(struct proposal){global->type, proposals_displacement(all, &rest), true,
                                        global->variable, STANDING_IN_SCOPE});
}

static void propose_symbol(struct proposals *all, int32_t symbol) {
    struct global global;
    if (find_global(all, symbol, &global)) {
        struct affine rest = affine_without(all->address, symbol);
        propose_global(all, &global, affine_without(&rest, THREAD_SYMBOL));
    }
    struct hint *definition = pointer_definition(all->query, symbol);
    if (definition)
        propose_hint(all, definition);
    GPtrArray *hints = routine_hints(all->query->routine, symbol);
    int moves = 0;
    for (guint i = 0; hints && i < hints->len; i++) {
        struct hint *hint = hints->pdata[i];
        if (hint != definition && (hint->kind != HINT_MOVED || moves++ < MOVES_READ_MAX))
            propose_hint(all, hint);
    }
}

void proposals_gather(struct proposals *all) {
    const struct affine *address = all->address;
    for (int i = 0; i < address->count; i++)
        if (address->terms[i].factor == 1)
            propose_symbol(all, address->terms[i].symbol);
    /* Code that is linked to a fixed address has its globals' addresses as plain numbers. */
    struct module_files *module = all->query->routine->module;
    struct global global;
    if (!all->count && module->extent.start &&
        range_holds(module->extent, (uint64_t)address->constant) &&
        global_at(module, (uint64_t)address->constant, false, &global))
        propose_global(all, &global, *address);
}
