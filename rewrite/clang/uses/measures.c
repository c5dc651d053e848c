/* Where the target's size and its members' offsets go. The compiler works them out anew, so most
 * uses follow a new layout; those that mark a range of bytes, or are shown, do not. */
#include "rewrite/clang/tree/query.h"
#include "rewrite/clang/uses/pins.h"

#define PRINTERS                                                                                   \
    "printf fprintf dprintf sprintf snprintf __printf_chk __fprintf_chk operator<< to_string"

static bool is_number(const struct node *node) {
    return node->type->shape == SHAPE_INTEGER || node->type->shape == SHAPE_BYTE;
}

static void follow_arithmetic(struct flow *flow, const struct node *node, struct trace trace) {
    const struct node *parent = node->parent;
    if (parent->kind != NODE_BINARY || !is_number(parent))
        return;
    if (!parent->op || word_among(parent->op, "+ - * & | <<") ||
        (is_binary(parent, "/") && parent->first == node &&
         uncast(parent->last)->kind != NODE_SIZEOF))
        flow_add(flow, parent, trace);
    const struct symbol *sum = is_binary(parent, "+= -= *= ?=") ? named_by(parent->first) : NULL;
    trace.is_shared |= !is_local(sum);
    trace.is_argument &= is_local(sum);
    if (sum)
        flow_add_symbol(flow, sum, trace);
}

static bool is_printed(const struct node *node) {
    return calls(node->parent, PRINTERS) &&
           !(calls(node->parent, "snprintf") && argument_index(node) == 1);
}

static bool is_held_against_a_number(const struct node *node) {
    int64_t value;
    if (!is_binary(node->parent, "== !=") || !value_of(node, &value) ||
        !value_of(other_operand(node), &value))
        return false;
    DESCENDANTS(part, other_operand(node)) {
        if (part->kind == NODE_SIZEOF || part->kind == NODE_OFFSETOF)
            return false;
    }
    return !is_binary(uncast(node), "% & /");
}

static bool visit_size(struct flow *flow, const struct node *node, struct trace *trace,
                       void *context) {
    struct pins *pins = context;
    int64_t value;
    bool divides_room =
        is_binary(node->parent, "/") && node->parent->last == node &&
        uncast(node) == trace->origin && uncast(node->parent->first)->kind != NODE_SIZEOF &&
        value_of(node->parent->first, &value) && !flow_reaches(flow, node->parent->first);
    const char *use = is_printed(node)                 ? "is printed"
                      : is_held_against_a_number(node) ? "is compared with a number"
                      : divides_room                   ? "decides how many there is room for"
                                                       : NULL;
    if (use && lies_within(trace->origin, node) && !pins->keeps_size)
        pins->keeps_size =
            reason_at(pins->target->program, node, "the size of %s %s", pins->target->name, use);
    if (is_number(node) && node->type->size <= 2 && value_of(node, &value) &&
        value > 1 << 8 * (node->type->size - 1) && !pins->cannot_grow)
        pins->cannot_grow =
            reason_at(pins->target->program, node, "a larger size of %s may not fit in this type",
                      pins->target->name);
    follow_arithmetic(flow, node, *trace);
    return is_number(node);
}

static bool has_pointer_argument(const struct node *call) {
    CHILDREN(child, call) {
        if (is_untyped(child->type))
            return true;
    }
    return false;
}

static bool bounds_a_loop(const struct node *node) {
    const struct node *loop = node->parent->parent;
    return is_binary(node->parent, "< <= > >= !=") && loop &&
           (loop->kind == NODE_FOR || loop->kind == NODE_WHILE);
}

static bool visit_offset(struct flow *flow, const struct node *node, struct trace *trace,
                         void *context) {
    struct pins *pins = context;
    const struct node *parent = node->parent;
    follow_arithmetic(flow, node, *trace);
    if (trace->member == NONE)
        return is_number(node);
    const char *name = target_member_name(pins->target, trace->member);
    bool is_shown = is_printed(node);
    if (is_shown || is_held_against_a_number(node))
        pins_keep_prefix(pins, trace->member,
                         reason_at(pins->target->program, node, "the offset of %s is %s", name,
                                   is_shown ? "printed" : "compared with a number"));
    bool is_length = parent->kind == NODE_CALL && !(parent->symbol && parent->symbol->bodies) &&
                     !calls(parent, PRINTERS) &&
                     (has_pointer_argument(parent) || allocator_of(parent));
    if ((is_length || bounds_a_loop(node)) && target_field(pins->target, trace->member)->width) {
        const char *reason = reason_at(pins->target->program, trace->origin,
                                       "a range of bytes starts or ends at %s", name);
        pins_fence(pins, trace->member, reason);
        pins->cannot_split = pins->cannot_split ?: reason;
    }
    return is_number(node);
}

/* The member whose address the expression is, or NONE. */
static int32_t member_addressed(const struct target *target, const struct node *node) {
    node = uncast(node);
    if (is_unary(node, "&"))
        node = bare(node->first);
    else if (node->type->shape != SHAPE_ARRAY)
        return NONE;
    for (; node->kind == NODE_MEMBER || node->kind == NODE_INDEX; node = bare(node->first)) {
        if (target_member(target, node->symbol) != NONE)
            return target_member(target, node->symbol);
        if (bare(node->first)->type->shape == SHAPE_POINTER)
            break;
    }
    return NONE;
}

/* By offsetof, by its expansion over a null pointer, or as the distance between two addresses. */
static void note_offsets(struct pins *pins, const struct node *node) {
    const struct target *target = pins->target;
    int32_t first = is_binary(node, "-") ? member_addressed(target, node->first) : NONE;
    int32_t second = is_binary(node, "-") ? member_addressed(target, node->last) : NONE;
    /* In "at - s->buffer", the other pointer leads into the same member. */
    const struct node *other = first == second ? NULL
                               : first == NONE ? uncast(node->first)
                                               : uncast(node->last);
    bool is_distance =
        other && is_number(node) && other->type->inner &&
        ((first != NONE && second != NONE) || other->type->inner->shape == SHAPE_VOID ||
         target_lies_in(target, other->type->inner));
    CHILDREN(child, node) {
        int32_t member = node->kind == NODE_OFFSETOF ? target_member(target, child->symbol)
                         : !is_distance              ? NONE
                         : child == node->first      ? first
                                                     : second;
        bool is_old_style = node->kind == NODE_CAST && is_number(node) &&
                            is_unary(bare(child), "&") &&
                            bare(bare(child)->first)->kind == NODE_MEMBER &&
                            is_zero(bare(bare(child)->first)->first);
        member = is_old_style ? member_addressed(target, child) : member;
        /* An offset within a struct that holds the target follows the new layout too. */
        if (member == NONE && node->kind == NODE_OFFSETOF && child == node->last &&
            node->first->symbol && node->first->symbol->owner &&
            target_lies_in(target, node->first->symbol->owner->type) &&
            !target_is(target, node->first->symbol->owner->type))
            flow_add(pins->offsets, node, (struct trace){node, .member = NONE});
        if (member == NONE)
            continue;
        flow_add(pins->offsets, node, (struct trace){node, .member = member});
        if (!is_distance && !pins->stays[member])
            pins->stays[member] = reason_at(target->program, node, "the offset of %s is used",
                                            target_member_name(target, member));
    }
}

void find_measures(struct pins *pins) {
    const struct target *target = pins->target;
    pins->sizes = flow_new(target->program, visit_size, pins);
    pins->offsets = flow_new(target->program, visit_offset, pins);
    POINTERS(const struct node, node, target->program->nodes) {
        if (target_is_measured_by(target, node))
            flow_add(pins->sizes, node, (struct trace){.origin = node});
        else if (node->kind == NODE_OFFSETOF || node->kind == NODE_BINARY ||
                 node->kind == NODE_CAST)
            note_offsets(pins, node);
        int32_t member = node->kind == NODE_NAME ? target_member(target, node->symbol) : NONE;
        if (member != NONE && !pins->stays[member])
            pins->stays[member] = reason_at(target->program, node, "%s is named as a member of %s",
                                            node->symbol->name, target->name);
    }
    flow_run(pins->sizes);
    flow_run(pins->offsets);
}
