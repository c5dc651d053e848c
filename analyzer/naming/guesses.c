/* The last resorts of type flow, for pointers whose variable the compiler dropped. */
#include "analyzer/naming/enclosing.h"
#include "analyzer/naming/proposals.h"
#include "analyzer/naming/variants.h"

/* An unrolled or vectorised loop over scalars steps by a power of two up to this. */
enum { SCALAR_STEP_MAX = 256, UNROLLED_MAX = 4 };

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

static bool fits_exactly(const struct proposals *all, struct candidate *best) {
    const struct access_shape *shape = &all->query->shape;
    best->is_variable = false, best->variable = (struct variable){0},
    best->standing = STANDING_BEFORE;
    if (!best->root || best->where.constant < 0 ||
        (uint64_t)best->where.constant >= best->root->size ||
        !reading_make(best->root, true, &best->where, shape, &best->reading))
        return false;
    return best->reading.exact || best->reading.count > 1;
}

/* An index past the end of a struct, into an array of a larger one that the pointer was cast to. */
static bool find_derived(const struct proposals *all, struct candidate *best) {
    for (const struct proposal *head = all->items; !all->step && head < all->items + all->count;
         head++) {
        if (!head->standing || head->is_variable || !data_type_is_users(head->root) ||
            !head->where.count || head->where.constant < (int64_t)head->root->size)
            continue;
        g_autoptr(GPtrArray) larger = structs_beginning_with(all->query->routine, head->root);
        const struct data_type *found = NULL;
        int count = 0;
        best->where = head->where;
        for (guint i = 0; i < larger->len; i++) {
            best->root = larger->pdata[i];
            if (fits_exactly(all, best))
                found = best->root, count++;
        }
        best->root = found;
        return count == 1 && fits_exactly(all, best);
    }
    return false;
}

static bool step_tells(int64_t step) {
    return step > SCALAR_STEP_MAX || (step > 0 && (step & (step - 1)));
}

/* The struct that a loop steps through, one or a few at a time. */
static const struct data_type *stepped_in_scope(const struct flow_query *query, int64_t step) {
    const struct data_type *found = NULL;
    for (int copies = 1;
         !found && copies <= UNROLLED_MAX && step % copies == 0 && step_tells(step / copies);
         copies *= 2)
        found = dropped_in_scope(query->routine, query->instruction, (uint64_t)(step / copies));
    return found;
}

/* The block is untyped, as malloc's or a thread's argument is. A loop's step then tells its struct,
 * or else the source has only one that it can be. */
static bool find_for_block(const struct proposals *all, struct candidate *best) {
    struct values *values = all->query->routine->values;
    struct affine offset = *all->address;
    int64_t step = 0;
    bool is_argument = false;
    for (int i = 0; i < all->address->count; i++) {
        struct term term = all->address->terms[i];
        enum symbol_kind kind = values_symbol(values, term.symbol).kind;
        if (kind == SYMBOL_ITERATION)
            step = term.factor;
        else if (term.factor == 1 &&
                 (kind == SYMBOL_CALL || kind == SYMBOL_ENTRY || kind == SYMBOL_LOAD))
            offset = affine_without(&offset, term.symbol), is_argument = kind == SYMBOL_ENTRY;
    }
    if (all->count || offset.count != all->address->count - 1 ||
        values_on_stack(values, all->address))
        return false;
    best->root = all->from_void && is_argument
                     ? dropped_in_scope(all->query->routine, all->query->instruction, 0)
                     : stepped_in_scope(all->query, step);
    if (best->root && best->root->size && offset.constant > 0 && offset.constant < step &&
        step % (int64_t)best->root->size == 0)
        offset.constant %= (int64_t)best->root->size;
    best->where = proposals_displacement(all, &offset);
    return fits_exactly(all, best);
}

static bool is_returned(struct routine *routine, const struct affine *value) {
    const struct function *function = routine->function;
    g_autofree struct variants *variants = g_new(struct variants, 1);
    for (int32_t i = 0; i < (int32_t)function->instructions.count; i++) {
        struct affine result;
        if (function->instructions.items[i].operation != OP_RETURN ||
            !values_register(routine->values, i, function->arch->result, &result))
            continue;
        variants_find(routine->values, &result, variants);
        for (int k = 0; k < variants->count; k++)
            if (affine_equal(&variants->expressions[k], value))
                return true;
    }
    return false;
}

/* A search returns the pointer that it was testing, which then has the function's type. */
static bool find_returned(const struct proposals *all, struct candidate *best) {
    struct routine *routine = all->query->routine;
    struct affine base = *all->address;
    if (all->count || !routine->has_variables || base.count != 1 || all->step)
        return false;
    const struct data_type *result = data_type_of(routine->module->debug, &routine->die);
    base.constant = 0;
    if (result->kind != DATA_POINTER || !data_type_is_users(data_type_target(result)) ||
        !is_returned(routine, &base))
        return false;
    best->root = data_type_target(result);
    best->where = (struct displacement){.constant = all->address->constant};
    return fits_exactly(all, best);
}

bool proposals_guess(const struct proposals *all, struct candidate *best) {
    return find_enclosing(all, best) || find_derived(all, best) || find_for_block(all, best) ||
           find_returned(all, best);
}
