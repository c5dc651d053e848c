#include "rewrite/clang/split/pointer.h"
#include "rewrite/clang/uses/effects.h"

/* How many objects a block is for. */
struct measure {
    const struct ctype *object;
    const struct node *size; /* the sizeof of one */
    const char *count;       /* the other factors; NULL for 1 */
};

static void read_factors(struct pointing *pointing, const struct node *node,
                         struct measure *measure) {
    const struct split *split = pointing->split;
    const struct node *value = uncast(node);
    if (value->kind == NODE_SIZEOF && value->operand == measure->object && !measure->size) {
        measure->size = value;
    } else if (is_binary(value, "*") && flow_reaches(split->pins->sizes, value)) {
        read_factors(pointing, value->first, measure);
        read_factors(pointing, value->last, measure);
    } else if (flow_reaches(split->pins->sizes, value) ||
               side_effect_of(split->program, value) != SIDE_EFFECT_NONE) {
        refuse(pointing->edits, node, "the number of objects in this block cannot be told again");
    } else {
        const char *own = quote_term(pointing->edits, is_written_out(node) ? node : value);
        measure->count = measure->count ? phrase("%s * %s", measure->count, own) : own;
    }
}

/* Whether a wrapper multiplies this argument into the size, as calloc does. */
static bool is_factor(const struct node *call, int32_t index, int depth) {
    const struct allocator *allocator = allocator_of(call);
    if (allocator)
        return index == allocator->count || index == allocator->size;
    POINTERS(const struct node, body,
             call->symbol && depth < WRAPPERS_MAX ? call->symbol->bodies : NULL) {
        for (const struct node *use =
                 parameter_of(body, index) ? parameter_of(body, index)->symbol->uses : NULL;
             use; use = use->next_of_symbol) {
            const struct node *outer = with_casts(use);
            if (is_binary(outer->parent, "*") ||
                (argument_index(outer) != NONE &&
                 is_factor(outer->parent, argument_index(outer), depth + 1)))
                return true;
        }
    }
    return false;
}

static struct measure measure_block(struct pointing *pointing, const struct node *entry) {
    const struct node *call = uncast(entry);
    struct measure measure = {.object = entry->type->inner};
    for (const struct node *value = call->first->next; value; value = value->next)
        if (value->type->shape == SHAPE_INTEGER &&
            (flow_reaches(pointing->split->pins->sizes, value) ||
             is_factor(call, argument_index(value), 0)))
            read_factors(pointing, value, &measure);
    if (!measure.size)
        refuse(pointing->edits, call, "the number of objects in this block cannot be told");
    measure.count = measure.count ?: "1";
    DESCENDANTS(node, entry) {
        g_hash_table_add(pointing->done, (void *)node);
    }
    return measure;
}

static void point_block(struct pointing *pointing, const struct node *entry, bool resizes) {
    const struct split *split = pointing->split;
    const struct node *call = uncast(entry), *whole = is_written_out(call) ? call : dressed(entry);
    const struct allocator *allocator = call->kind == NODE_CALL ? allocator_of(call) : NULL;
    bool is_object = target_is(split->target, entry->type->inner);
    if (call->kind != NODE_CALL || (is_object && !allocator && !split_is_new_block(split, call))) {
        refuse(
            pointing->edits, entry,
            "this %s is not known to be a block of its own, so its cold members may have no place",
            split->target->name);
        return;
    }
    struct measure measure = measure_block(pointing, entry);
    /* A macro that serves other types too cannot be changed, so its use is replaced. */
    bool is_replaced =
        resizes || (measure.size && !(is_written_out(measure.size) && whole == call));
    if (!measure.size)
        return;
    if (!is_object) {
        edit_node(pointing->edits, whole, "%s",
                  link_holders(pointing, measure.object, quote(whole->span), measure.count, false));
    } else if (!is_replaced) {
        edit_node(pointing->edits, measure.size,
                  with_casts(measure.size)->parent == call ? "%s + sizeof(%s)"
                                                           : "(%s + sizeof(%s))",
                  quote(measure.size->span), pointing->cold);
        edit_node(pointing->edits, call, "%s(%s, %s)", use_helper(pointing, ATTACH),
                  quote(call->span), measure.count);
    } else if (allocator && calls(call, "malloc calloc realloc reallocarray")) {
        edit_node(pointing->edits, whole, "%s(%s, %s)", use_helper(pointing, RESIZE),
                  allocator->old == NONE
                      ? "NULL"
                      : quote_node(pointing->edits, uncast(argument(call, allocator->old))),
                  measure.count);
    } else {
        refuse(pointing->edits, call,
               "this block may be resized, or a macro allocates it, and it does not come straight "
               "from the C library");
    }
}

static const struct ctype *object_of(const struct node *pointer) {
    return pointer ? element_of(bare(pointer)->type->inner) : NULL;
}

/* Bytes that are written over structs that hold objects leave their pointers wrong. */
static void relink(struct pointing *pointing, const struct node *call, const struct ctype *holder) {
    struct edits *edits = pointing->edits;
    if (side_effect_of(pointing->split->program, call->last) != SIDE_EFFECT_NONE)
        refuse(edits, call->last, "the number of objects here cannot be told again");
    edit_node(edits, call, "%s",
              link_holders(pointing, holder, quote(call->span),
                           phrase("%s / sizeof(%s)", quote_term(edits, call->last), holder->name),
                           false));
}

static void point_exit(struct pointing *pointing, const struct node *exit) {
    const struct split *split = pointing->split;
    const struct node *call = with_casts(exit)->parent;
    const struct ctype *object = element_of(exit->last->type->inner);
    bool is_argument = argument_index(with_casts(exit)) != NONE,
         is_object = target_is(split->target, object);
    bool is_copy = is_argument && calls(call, "memset memcpy memmove") &&
                   object_of(argument(call, 0)) == object &&
                   (calls(call, "memset") || object_of(argument(call, 1)) == object) &&
                   flow_reaches(split->pins->sizes, call->last);
    bool is_sort = is_argument && calls(call, "qsort") && object_of(argument(call, 0)) == object;
    if (is_object && (is_copy || is_sort))
        edit(pointing->edits, span_of_spot(call->spot), "%s",
             use_helper(pointing, is_sort                 ? SORT
                                  : calls(call, "memset") ? FILL
                                                          : MOVE));
    else if (is_copy && object)
        relink(pointing, call, object);
    else if (!(is_argument && calls(call, "bsearch")) &&
             ((is_object && is_argument && pins_is_given_size(split->pins, call)) ||
              split_fate_of(split, exit) & FATE_COPIED))
        refuse(pointing->edits, exit,
               "whole objects may be copied or measured through this untyped pointer, which would "
               "leave out their cold members");
}

static bool is_resized(const struct split *split, const struct node *entry) {
    SCOPED(origins) origins = origins_of(split->program, entry->last, pins_clues(split->pins));
    ARRAY_EACH(const struct origin, origin, origins->found) {
        const struct allocator *allocator =
            origin->kind == ORIGIN_CALL ? allocator_of(origin->node) : NULL;
        if (pins_owns(split->pins, origin) && allocator && allocator->old != NONE)
            return target_is(split->target, entry->type->inner);
    }
    return false;
}

void point_blocks(struct pointing *pointing) {
    const struct split *split = pointing->split;
    bool resizes = false;
    split_refuse_strays(split);
    POINTERS(const struct node, entry, split->pins->entries) {
        resizes |= is_resized(split, entry);
    }
    POINTERS(const struct node, entry, split->pins->entries) {
        if (!split->edits->refusal && !split_is_old_object(split, entry))
            point_block(pointing, entry, resizes && target_is(split->target, entry->type->inner));
    }
    POINTERS(const struct node, exit, split->pins->exits) {
        if (!split->edits->refusal && !g_hash_table_contains(pointing->done, exit))
            point_exit(pointing, exit);
    }
}
