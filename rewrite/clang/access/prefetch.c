/* Starts a later iteration's miss at the top of a loop. A prefetch cannot fault, but the load that
 * finds its address can, so that must be one which the loop is sure to make later. */
#include "rewrite/clang/access/access.h"
#include "rewrite/clang/access/loops.h"
#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/uses/effects.h"

struct lookahead {
    const struct task *task;
    const struct node *loop;
    struct counted_loop counted;
    const struct symbol *element; /* of a range-based for */
    int64_t distance;
    bool fails;
};

static bool is_subscript(const struct node *node) {
    return node->kind == NODE_INDEX || calls(node, "operator[]");
}

static const struct node *local_value(const struct lookahead *ahead, const struct node *node) {
    const struct symbol *symbol = node->kind == NODE_NAME ? named_by(node) : NULL;
    return symbol && symbol->declarations && lies_within(symbol->declarations, ahead->loop->last)
               ? only_value_of(ahead->task->program, symbol)
               : NULL;
}

/* How many loads deep the counter lies in the expression, or NONE if it does not. */
static int depth_of(const struct lookahead *ahead, const struct node *node) {
    if (node->kind == NODE_NAME)
        return node->symbol == ahead->counted.counter ? 0
               : node->symbol == ahead->element       ? 1
               : local_value(ahead, node)             ? depth_of(ahead, local_value(ahead, node))
                                                      : NONE;
    int depth = NONE;
    CHILDREN(child, node) {
        int own = depth_of(ahead, child);
        depth = MAX(depth, own);
    }
    bool loads = is_subscript(node) || is_unary(node, "*") ||
                 (node->kind == NODE_MEMBER && node->first->type->shape == SHAPE_POINTER);
    return depth == NONE || is_unary(dressed(node)->parent, "&") ? depth : depth + loads;
}

static bool runs_every_iteration(const struct node *node, const struct node *loop) {
    for (; node->parent != loop; node = node->parent) {
        const struct node *parent = node->parent;
        if (parent->kind == NODE_LAMBDA ||
            (node != parent->first && ((parent->kind >= NODE_FOR && parent->kind <= NODE_BRANCH) ||
                                       parent->kind == NODE_CHOICE || is_binary(parent, "&& ||"))))
            return false;
        for (const struct node *earlier = parent->kind == NODE_BLOCK ? parent->first : node;
             earlier != node; earlier = earlier->next)
            DESCENDANTS(jump, earlier)
                if (jump->kind == NODE_JUMP && (enclosing(jump, NODE_FOR) ?: loop) == loop)
                    return false;
    }
    return true;
}

static const char *substitute_ahead(const struct node *node, void *context) {
    struct lookahead *ahead = context;
    struct edits *edits = ahead->task->edits;
    if (depth_of(ahead, node) == NONE) {
        ahead->fails |=
            is_expression(node) && !is_invariant(ahead->task->program, node, ahead->loop->last);
        return is_written_out(node) ? quote(node->span) : NULL;
    }
    if (is_subscript(node) && depth_of(ahead, node) == 1)
        ahead->fails |= !runs_every_iteration(node, ahead->loop) || is_modified(node) ||
                        depth_of(ahead, node->first) != NONE;
    if (node->kind == NODE_CALL && !is_subscript(node))
        CHILDREN(child, node)
            ahead->fails |= (pointee_of(child->type) && !calls(node, "get operator->")) ||
                            side_effect_of(ahead->task->program, node) != SIDE_EFFECT_NONE;
    ahead->fails |= is_unary(node, STEPS) || is_binary(node, ASSIGNMENTS) ||
                    (is_binary(node, "/ %") && depth_of(ahead, node->last) != NONE) ||
                    !is_written_out(node);
    if (node->kind != NODE_NAME || ahead->fails)
        return ahead->fails ? "" : NULL;
    const struct node *value = local_value(ahead, node), *parent = dressed(node)->parent;
    if (node->symbol == ahead->element)
        return phrase("(&%s)[%" G_GINT64_FORMAT "]", node->symbol->name, ahead->distance);
    bool is_alone = is_subscript(parent) && parent->last == dressed(node);
    if (!value)
        return phrase(is_alone ? "%s + %" G_GINT64_FORMAT : "(%s + %" G_GINT64_FORMAT ")",
                      node->symbol->name, ahead->distance);
    bool is_tight = is_subscript(bare(value)) || bare(value)->kind == NODE_MEMBER || is_alone;
    return phrase(is_tight ? "%s" : "(%s)", quote_with(edits, value, substitute_ahead, context));
}

/* The address that an access goes to in the later iteration, or NULL. */
static const char *address_ahead(struct lookahead *ahead, const struct node *node) {
    bool is_arrow = (node->kind == NODE_MEMBER || node->kind == NODE_CALL || is_unary(node, "*")) &&
                    node->first->type->shape == SHAPE_POINTER &&
                    node->first->type->inner->shape != SHAPE_FUNCTION;
    bool is_gather = is_subscript(node) && depth_of(ahead, node->last) == 1 &&
                     depth_of(ahead, node->first) == NONE;
    const struct node *pointer = is_arrow ? bare(node->first) : NULL;
    bool is_smart = calls(pointer, "operator->");
    if (!is_gather && !(is_arrow && depth_of(ahead, pointer) == 1))
        return NULL;
    const char *refusal = ahead->task->edits->refusal;
    ahead->fails = false;
    const char *text = quote_with(ahead->task->edits,
                                  is_gather  ? node
                                  : is_smart ? pointer->first
                                             : pointer,
                                  substitute_ahead, ahead);
    ahead->fails |= ahead->task->edits->refusal != refusal;
    ahead->task->edits->refusal = refusal;
    return ahead->fails ? NULL : phrase(is_gather ? "&%s" : is_smart ? "%s.get()" : "%s", text);
}

static bool may_leave_early(const struct node *loop) {
    DESCENDANTS(node, loop->last) {
        const struct tokens *tokens = node->spot.source ? node->spot.source->tokens : NULL;
        const struct node *owner = node->parent;
        while (owner != loop &&
               (owner->kind < NODE_FOR || owner->kind > NODE_BRANCH ||
                (owner->kind == NODE_BRANCH &&
                 !token_is(owner->spot.source->tokens, owner->spot.index, "switch"))))
            owner = owner->parent;
        if ((node->kind == NODE_RETURN && function_of(node) == function_of(loop)) ||
            (node->kind == NODE_JUMP && tokens && !token_is(tokens, node->spot.index, "continue") &&
             (owner == loop || !token_is(tokens, node->spot.index, "break"))))
            return true;
    }
    return false;
}

/* The test that the later iteration exists, or NULL if the loop is of no known form. */
static const char *guard_of(struct lookahead *ahead) {
    const struct node *loop = ahead->loop, *range = loop->first->next;
    struct edits *edits = ahead->task->edits;
    if (may_leave_early(loop) || may_not_return(loop->last) || !is_written_out(loop->last))
        return NULL;
    if (loop_is_counted(ahead->task->program, loop, &ahead->counted) &&
        is_written_out(ahead->counted.bound) && ahead->counted.counter->type->size >= 4) {
        ahead->distance *= ahead->counted.step;
        return phrase("%s + %" G_GINT64_FORMAT " < %s", ahead->counted.counter->name,
                      ahead->distance, quote_node(edits, ahead->counted.bound));
    }
    ahead->counted.counter = NULL;
    if (loop->kind != NODE_RANGE_FOR || loop->first->kind != NODE_VARIABLE ||
        !is_std(range->type, "vector") || !named_by(range) || !is_written_out(range) ||
        pointee_of(loop->first->type) != range->type->record->arguments->pdata[0] ||
        loop->first->type->shape != SHAPE_REFERENCE)
        return NULL;
    ahead->element = loop->first->symbol;
    return phrase("&%s.back() - &%s >= %" G_GINT64_FORMAT, quote_operand(edits, range),
                  ahead->element->name, ahead->distance);
}

static bool is_of_change(const struct task *task, const struct node *node) {
    LIST_EACH(index, task->change->fields) {
        const struct field *field = &task->profile->fields.items[*index];
        const struct ctype *type = is_subscript(node) ? node->type : pointee_of(node->first->type);
        const struct symbol *array = is_subscript(node) ? named_by(node->first) : NULL;
        if ((array && g_str_has_suffix(field->name, phrase("%s[]", array->name))) ||
            (type && type->record && field->type != NONE &&
             g_str_has_suffix(type->name, task->profile->types.items[field->type].short_name)))
            return true;
    }
    return false;
}

static bool prefetch_in(const struct task *task, const struct node *loop, bool by_name) {
    struct lookahead ahead = {task, loop, .distance = (int64_t)task->change->amount};
    const char *guard = guard_of(&ahead);
    for (const struct node *node = guard ? loop->last : NULL; node;
         node = node_after(node, loop->last)) {
        const char *address =
            node->first && is_evaluated(node) && (!by_name || is_of_change(task, node))
                ? address_ahead(&ahead, node)
                : NULL;
        if (address) {
            add_at_top(task->edits, loop->last,
                       phrase("if (%s)\n\t__builtin_prefetch(%s);", guard, address));
            return true;
        }
    }
    return false;
}

/* The loops around a line, and around the calls of the function that it is in, as that may be
 * inlined. */
static void add_loops_at(const struct program *program, struct source_line line, GPtrArray *loops) {
    POINTERS(const struct node, node, program->nodes) {
        if (node->kind != NODE_FUNCTION || !covers_line(node, line))
            continue;
        DESCENDANTS(inner, node) {
            if ((inner->kind == NODE_FOR || inner->kind == NODE_RANGE_FOR) &&
                covers_line(inner, line) && !g_ptr_array_find(loops, inner, NULL))
                g_ptr_array_add(loops, (void *)inner);
        }
        USES(call, node->symbol) {
            const struct node *loop = enclosing(call, NODE_FOR),
                              *range = enclosing(call, NODE_RANGE_FOR);
            loop = range && (!loop || lies_within(range, loop)) ? range : loop;
            if (loop && !g_ptr_array_find(loops, loop, NULL))
                g_ptr_array_add(loops, (void *)loop);
        }
    }
}

void add_prefetch(const struct task *task) {
    const struct profile *profile = task->profile;
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    LIST_EACH(index, task->change->loops) {
        add_loops_at(task->program, profile->loops.items[*index].source, loops);
    }
    LIST_EACH(index, task->change->fields) {
        LIST_EACH(site, profile->fields.items[*index].sites) {
            LIST_EACH(loop, task->change->loops) {
                if (profile->sites.items[*site].loop == *loop)
                    add_loops_at(task->program, profile->sites.items[*site].source, loops);
            }
        }
    }
    bool is_done = false;
    /* The profile may know the data by the name that a caller has for it. */
    for (int by_name = 1; by_name >= 0 && !is_done; by_name--)
        POINTERS(const struct node, loop, loops)
            is_done |= prefetch_in(task, loop, by_name);
    if (!is_done && loops->len)
        refuse(task->edits, loops->pdata[loops->len - 1],
               "this loop's later addresses cannot be found safely; it must count up to a fixed "
               "bound, never leave early, and read its index or pointer in every iteration");
    else if (!is_done)
        refuse_for(task->edits, phrase("no for loop of the source was found for the accesses to %s",
                                       task->change->target));
}
