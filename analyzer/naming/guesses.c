/* The last resorts of type flow, for pointers whose variable the compiler dropped. */
#include "analyzer/naming/enclosing.h"
#include "analyzer/naming/proposals.h"

/* An unrolled or vectorised loop over scalars steps by a power of two up to this. */
enum { SCALAR_STEP_MAX = 256 };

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
    bool step_tells = step > SCALAR_STEP_MAX || (step > 0 && (step & (step - 1)));
    if (!step_tells && !(all->from_void && is_argument))
        return false;
    best->root = dropped_in_scope(all->query->routine, all->query->instruction,
                                  all->from_void && is_argument ? 0 : (uint64_t)step);
    best->where = proposals_displacement(all, &offset);
    return fits_exactly(all, best);
}

bool proposals_guess(const struct proposals *all, struct candidate *best) {
    return find_enclosing(all, best) || find_for_block(all, best);
}
