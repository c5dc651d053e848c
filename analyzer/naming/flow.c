#include "analyzer/naming/flow.h"

#include "analyzer/naming/candidates.h"
#include "analyzer/naming/pointers.h"
#include "analyzer/naming/storage.h"

static bool names_itself(const struct candidate *candidate) {
    return candidate->reading.leaves[0].holder || candidate->is_variable;
}

/* A pointer to scalars that a loop steps through a struct is in that struct throughout. */
static bool steps_through(const struct candidate *scalars, const struct candidate *object) {
    return !names_itself(scalars) && scalars->root->kind != DATA_RECORD && names_itself(object);
}

/* Keeps in `common` what holds for both, or returns false. The head of a list lies in one struct
 * and its nodes in others, so of two types that nest, only the inner one is certain. */
static bool reconcile(struct candidate *common, const struct candidate *next, bool steps) {
    if (candidate_encloses(common, next) || (steps && steps_through(common, next))) {
        *common = *next;
        return true;
    }
    return candidate_encloses(next, common) || candidate_agrees(common, next) ||
           (steps && steps_through(next, common));
}

/* What all the paths that merge into the address have in common. */
static bool inherit(const struct flow_query *query, const struct variants *variants,
                    struct candidate *common) {
    bool found = false, some_unknown = false, all_interior = true;
    g_autofree struct candidate *next = g_new(struct candidate, 1);
    for (int i = 1; i < variants->count; i++) {
        if (!candidate_find(query, &variants->expressions[i],
                            greatest_divisor(variants->step, query->spread), next)) {
            some_unknown |= !variants->opened[i];
            continue;
        }
        all_interior &= next->is_variable ||
                        variants->expressions[i].constant != variants->expressions[0].constant;
        if (!found)
            *common = *next;
        else if (!reconcile(common, next, variants->step != 0))
            return false;
        found = true;
    }
    /* The only typed path may be the one that brings a list's sentinel, which the code never
     * reads as far as a node. */
    return found && !(some_unknown && all_interior);
}

static bool choose(const struct flow_query *query, const struct variants *variants,
                   struct candidate *best) {
    bool found = candidate_find(query, &variants->expressions[0], query->spread, best);
    if (variants->count == 1)
        return found;
    g_autofree struct candidate *inherited = g_new(struct candidate, 1);
    if (!inherit(query, variants, inherited))
        return found;
    bool says_more = names_itself(inherited);
    if (!found || (candidate_encloses(inherited, best) && inherited->standing) ||
        (!names_itself(best) && says_more) || (!best->standing && inherited->standing && says_more))
        *best = *inherited;
    else if (candidate_agrees(best, inherited))
        best->reading.indexed |= inherited->reading.indexed;
    return true;
}

/* A compiler merges `if (x) s->a++; else s->b++;` into one access through a chosen pointer. The
 * struct is then certain, though the member is not. */
static const struct data_type *holder_on_every_path(const struct flow_query *query,
                                                    const struct variants *variants) {
    if (variants->count == 1 || variants->count == VARIANTS_MAX || variants->step)
        return NULL;
    const struct data_type *holder = NULL;
    g_autofree struct candidate *path = g_new(struct candidate, 1);
    for (int i = 1; i < variants->count; i++) {
        if (variants->opened[i])
            continue;
        if (!candidate_find(query, &variants->expressions[i], query->spread, path) ||
            !candidate_is_definite(path) ||
            (holder && !data_type_same(holder, path->reading.leaves[0].holder)))
            return NULL;
        holder = path->reading.leaves[0].holder;
    }
    return holder;
}

/* A container's nodes are larger than the base class that its pointers are declared with. */
static void name_in_node(const struct flow_query *query, const struct affine *address,
                         struct reading *reading, struct flow_answer *answer) {
    answer->label = names_label_behind(query->names, answer->owner);
    const struct name *nodes = answer->label->parts[0].name;
    int64_t start = 0;
    const struct data_type *content =
        storage_node_content(nodes->nodes_of, address->constant, &start);
    struct displacement where = {.constant = address->constant - start};
    int bases = 0;
    for (int i = 0; i < address->count; i++)
        if (address->terms[i].factor != 1 || bases++)
            where.factors[where.count++] = address->terms[i].factor;
    if (!content || !reading_make(content, false, &where, &query->shape, reading))
        return;
    answer->pointee = reading->pointee;
    answer->label = names_label(query->names, reading, NULL, nodes);
}

struct flow_answer flow_name(const struct flow_query *query, const struct affine *address) {
    /* On the heap, as questions nest. */
    g_autofree struct variants *variants = g_new(struct variants, 1);
    g_autofree struct candidate *best = g_new(struct candidate, 1);
    variants_find(query->routine->values, address, variants);
    struct flow_answer answer = {.typed = choose(query, variants, best)};
    if (answer.typed) {
        answer.pointee = best->reading.pointee;
        answer.label = names_label(query->names, &best->reading,
                                   best->is_variable ? &best->variable : NULL, NULL);
    }
    const struct data_type *holder = answer.label ? NULL : holder_on_every_path(query, variants);
    if (holder)
        answer.label = names_label_whole(query->names, holder);
    if (answer.label)
        return answer;
    answer.owner = pointer_owner(query, variants);
    if (answer.owner && answer.typed)
        answer.label = names_label(query->names, &best->reading, NULL, answer.owner);
    else if (answer.owner &&
             (answer.owner->nodes_of || answer.owner->leaf.storage == STORAGE_NODES))
        name_in_node(query, address, &best->reading, &answer);
    else if (answer.owner &&
             (answer.owner->leaf.storage == STORAGE_ARRAY || answer.owner->leaf.is_vptr))
        answer.label = names_label_behind(query->names, answer.owner);
    return answer;
}

const struct label *flow_name_range(const struct flow_query *start, const struct affine *address) {
    struct flow_query query = *start;
    query.shape = (struct access_shape){.size = 1};
    const struct label *label = flow_name(&query, address).label;
    const struct name *name = label ? label->parts[0].name : NULL;
    if (!name || name->kind != FIELD_MEMBER)
        return label;
    /* From a struct's first byte, the range may be its first member or all of it. */
    bool stays_within =
        name->leaf.type->internal ||
        (name->element_size && (name->leaf.offset || (name->element_size == 1 && !label->indexed)));
    return stays_within ? label : names_label_whole(query.names, name->leaf.holder);
}
