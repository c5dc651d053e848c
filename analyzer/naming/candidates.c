#include "analyzer/naming/proposals.h"
#include "analyzer/naming/storage.h"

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

/* A member beats raw bytes, and those beat a pointer that has to be named by where it came from.
 * A pointer to a SIMD type is mostly a cast, made for one load. */
static int worth_of(const struct candidate *candidate) {
    const struct reading *reading = &candidate->reading;
    if (candidate_is_definite(candidate))
        return 4;
    if (reading->leaves[0].holder || candidate->is_variable)
        return 3;
    if (storage_is_simd(candidate->root))
        return -1;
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

bool candidate_find(const struct flow_query *query, const struct affine *address, int64_t step,
                    struct candidate *best) {
    struct proposals all;
    all.query = query, all.address = address, all.step = step, all.count = 0, all.from_void = false;
    proposals_gather(&all);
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
        /* A pointer to one lock of an array does not make it any less an element. */
        if (found && !next.reading.leaves[0].holder && data_type_same(next.root, best->root))
            next.reading.indexed = best->reading.indexed |= next.reading.indexed;
        if (order > 0) {
            disputed &= !next.standing;
            *best = next;
        }
        disputed |= !order && !next.standing && !candidate_agrees(&next, best);
        found = true;
    }
    return found ? !disputed : proposals_guess(&all, best);
}
