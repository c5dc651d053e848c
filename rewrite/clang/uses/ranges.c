/* Follows the address of each member, and finds the code that goes from there into the next. */
#include "rewrite/clang/tree/query.h"
#include "rewrite/clang/uses/pins.h"

static const char *range_reason(const struct pins *pins, const struct trace *trace,
                                const struct node *node) {
    const struct program *program = pins->target->program;
    const char *here = place_of(program, node), *from = place_of(program, trace->origin);
    return phrase("%s: the address of %s is used to reach the members after it%s", from,
                  target_member_name(pins->target, trace->member),
                  here == from ? "" : phrase(" at %s", here));
}

static void reach(struct pins *pins, const struct trace *trace, int64_t size,
                  const struct node *node) {
    int64_t start = target_field(pins->target, trace->member)->bit / 8;
    pins_glue_bytes(pins, start, start + trace->offset + size, range_reason(pins, trace, node));
}

/* How far the members go on that are made of the same type. */
static int64_t run_length(const struct pins *pins, const struct trace *trace) {
    const struct symbol *first = target_field(pins->target, trace->member), *last = first;
    for (size_t i = trace->member + 1; i < pins->target->count; i++) {
        const struct symbol *next = target_field(pins->target, (int32_t)i);
        if (element_of(next->type) != trace->object && next->type != first->type)
            break;
        last = next;
    }
    return (last->bit + last->width - first->bit) / 8 - trace->offset;
}

/* A length that goes with an untyped pointer, whatever the function does with them. */
static void check_lengths(struct pins *pins, const struct node *node, const struct trace *trace) {
    const struct node *call = node->parent;
    bool is_copy = calls(call, "memset bzero explicit_bzero memcpy memmove memcmp");
    int64_t room = target_field(pins->target, trace->member)->width / 8 - trace->offset, size;
    int64_t count = 1;
    if (calls(call, "fread fwrite") && !value_of(argument(call, 2), &count))
        count = 1;
    for (const struct node *length = is_copy ? call->last : call->first->next; length;
         length = length->next) {
        bool is_measured = flow_reaches(pins->offsets, length) || flow_reaches(pins->sizes, length);
        bool is_length = is_copy || is_measured || length == node->next;
        if (!is_length || length->type->shape != SHAPE_INTEGER || !room ||
            target_is_measured_by(pins->target, uncast(length)) > !trace->member)
            continue;
        bool is_known = value_of(length, &size);
        /* Fences keep such a range whole, and within it the order does not matter. */
        if (flow_reaches(pins->offsets, length) &&
            calls(call, "memset bzero explicit_bzero memcpy memmove")) {
            pins_fence(pins, trace->member, range_reason(pins, trace, call));
            pins->cannot_split = pins->cannot_split ?: range_reason(pins, trace, call);
        } else if (is_known
                       ? size * count > room && size < INT32_MAX
                       : flow_reaches(pins->offsets, length) && lies_within(trace->origin, call)) {
            reach(pins, trace, is_known ? size * count : INT32_MAX, call);
            if (is_measured)
                pins_keep_bytes(pins, INT32_MAX, range_reason(pins, trace, call));
        }
    }
}

static bool is_address_of_scalar(const struct trace *trace) {
    return trace->origin->kind == NODE_UNARY && bare(trace->origin->first)->kind == NODE_MEMBER;
}

/* The standard library takes a pointer for the start or the end of a range. */
static bool takes_range(const struct node *call) {
    const struct symbol *callee = call->symbol;
    return callee->is_std &&
           (callee->owner
                ? calls(call, "span vector valarray assign insert basic_string_view")
                : !g_str_has_prefix(callee->name, "atomic") &&
                      !g_str_has_prefix(callee->name, "make_") &&
                      !calls(call, "move forward swap exchange iter_swap min max bind invoke async "
                                   "launder construct_at destroy_at operator<< printf scanf sscanf "
                                   "fscanf memset memcpy"));
}

static void check_call(struct pins *pins, const struct node *node, const struct trace *trace) {
    const struct symbol *callee = node->parent->symbol;
    if (is_untyped(node->type))
        check_lengths(pins, node, trace);
    if (!callee || callee->bodies)
        return;
    bool is_vector = g_str_has_prefix(callee->name, "_mm") && !strstr(callee->name, "prefetch");
    bool is_variadic = (size_t)argument_index(node) >= callee->type->parameters.count;
    if (is_vector || (is_address_of_scalar(trace) && takes_range(node->parent)) ||
        (trace->object->shape == SHAPE_FLOATING && !is_variadic && !callee->is_std))
        reach(pins, trace, run_length(pins, trace), node);
    if (is_vector && (strstr(callee->name, "load_") || strstr(callee->name, "store_") ||
                      strstr(callee->name, "stream_")))
        pins_keep_prefix(pins, trace->member,
                         reason_at(pins->target->program, node, "%s needs %s to stay aligned",
                                   callee->name, target_member_name(pins->target, trace->member)));
}

/* From this member of one object to the same of the next. */
static void stride(struct pins *pins, const struct trace *trace, const struct node *node,
                   bool is_measured) {
    const char *reason = phrase(
        "%s: the address of %s may be used to step from object to object at %s",
        place_of(pins->target->program, trace->origin),
        target_member_name(pins->target, trace->member), place_of(pins->target->program, node));
    pins->stays[trace->member] = pins->stays[trace->member] ?: reason;
    pins->keeps_size = pins->keeps_size ?: is_measured ? NULL : reason;
}

static void check_arithmetic(struct pins *pins, struct flow *flow, const struct node *node,
                             const struct trace *trace) {
    const struct node *parent = node->parent,
                      *amount = parent->kind == NODE_UNARY ? NULL : other_operand(node);
    int64_t count, unit = MAX(node->type->inner->size, 1);
    if (amount && (pointee_of(amount->type) || flow_reaches(pins->offsets, amount) ||
                   uncast(amount)->kind == NODE_OFFSETOF))
        return;
    bool is_known = value_of(amount, &count) && !is_modified(node) && ABS(count) < INT32_MAX;
    count = is_known && is_binary(parent, "-") ? -count : count;
    int64_t start = target_field(pins->target, trace->member)->bit / 8 + trace->offset;
    if (is_known && count < 0)
        pins_glue_bytes(pins, start + count * unit, start + 1, range_reason(pins, trace, node));
    else if (is_known)
        reach(pins, trace,
              (count + (parent->kind == NODE_INDEX || is_unary(dressed(parent)->parent, "*"))) *
                  unit,
              node);
    else if (node->type->inner == trace->object && is_address_of_scalar(trace))
        reach(pins, trace, run_length(pins, trace), node);
    if (is_known
            ? is_address_of_scalar(trace) && start + count * unit > pins->target->record->type->size
            : is_address_of_scalar(trace) && amount &&
                  (is_binary(uncast(amount), "*") || is_binary(parent, "+= -=") ||
                   flow_reaches(pins->sizes, amount)))
        stride(pins, trace, node, flow_reaches(pins->sizes, amount));
    if (is_known && parent->kind == NODE_BINARY && trace->steps == 0) {
        struct trace onward = *trace;
        onward.offset += count * unit;
        onward.steps++;
        flow_add(flow, parent, onward);
    }
}

static bool visit_member(struct flow *flow, const struct node *node, struct trace *trace,
                         void *context) {
    struct pins *pins = context;
    const struct node *parent = node->parent;
    const struct ctype *view = pointee_of(node->type);
    if (view && target_lies_in(pins->target, view) && view != trace->object && !trace->member &&
        !trace->offset)
        pins_keep_prefix(pins, 0,
                         reason_at(pins->target->program, node,
                                   "the address of %s is taken for that of the whole",
                                   target_member_name(pins->target, 0)));
    /* The first member's address may come back as the object's by any way. */
    bool is_still_typed = view && view == trace->object && view->size > 1 && !view->record &&
                          is_address_of_scalar(trace);
    if ((trace->is_shared && !is_still_typed) || !view || target_lies_in(pins->target, view))
        return view && !trace->member && !trace->offset && !target_lies_in(pins->target, view) &&
               trace->origin->kind == NODE_UNARY && view->shape == SHAPE_VOID;
    if (node->kind == NODE_CAST && view != trace->object && view->size > 1 &&
        (node == trace->origin || uncast(node) == uncast(trace->origin) || !is_conditional(node)))
        reach(pins, trace, view->size, node);
    if (parent->kind == NODE_INDEX || is_unary(parent, STEPS) || is_binary(parent, "+ - += -="))
        check_arithmetic(pins, flow, node, trace);
    else if (argument_index(node) != NONE)
        check_call(pins, node, trace);
    /* Bytes are followed no further than the first call, where their length stands beside them. */
    return !is_untyped(node->type) || argument_index(node) == NONE ||
           node->type->inner->shape == SHAPE_VOID;
}

/* Starts from the address of the member, or of any part of it. */
static void follow_address(struct pins *pins, struct flow *flow, const struct node *node,
                           int32_t member) {
    int64_t offset = node->symbol->owner == pins->target->record || !node->symbol->owner
                         ? 0
                         : node->symbol->bit / 8,
            index;
    for (;;) {
        const struct node *outer = node, *parent;
        while (outer->parent && outer->parent->kind == NODE_PARENTHESES)
            outer = outer->parent;
        if (!(parent = outer->parent))
            return;
        bool decays = node->type->shape == SHAPE_ARRAY && parent->kind == NODE_CAST;
        if (decays && parent->parent && parent->parent->kind == NODE_INDEX) {
            node = parent->parent;
            offset +=
                value_of(other_operand(parent), &index) ? index * MAX(node->type->size, 0) : 0;
        } else if (parent->kind == NODE_MEMBER && node->type->record && parent->symbol) {
            node = parent;
            offset += node->symbol->bit / 8;
        } else {
            if (decays || is_unary(parent, "&"))
                flow_add(flow, parent,
                         (struct trace){parent, element_of(node->type), offset, member, 0, false,
                                        false});
            return;
        }
    }
}

/* An array of one element at the end, or any last array if more is allocated, goes on behind. */
static void check_tail(struct pins *pins) {
    const struct target *target = pins->target;
    int32_t last = (int32_t)target->count - 1;
    const struct symbol *field = target_field(target, last);
    const char *reason = NULL;
    if (field->type->shape == SHAPE_ARRAY && field->type->size <= field->type->inner->size)
        reason = reason_at(target->program, target_declaration(target, last) ?: target->definition,
                           "%s goes on behind the struct", field->name);
    POINTERS(const struct node, node, target->program->nodes) {
        const struct node *sum = node->kind == NODE_SIZEOF && target_is(target, node->operand)
                                     ? with_casts(node)->parent
                                     : NULL;
        if (!reason && field->type->shape == SHAPE_ARRAY && is_binary(sum, "+") &&
            with_casts(sum)->parent && allocator_of(with_casts(sum)->parent) &&
            !is_binary(with_casts(sum)->parent, "& /"))
            reason =
                reason_at(target->program, node, "%s may go on behind the struct", field->name);
    }
    if (reason) {
        pins_fence(pins, last, reason);
        pins->cannot_split = pins->cannot_split ?: reason;
    }
}

void find_member_ranges(struct pins *pins) {
    SCOPED(flow) flow = flow_new(pins->target->program, visit_member, pins);
    POINTERS(const struct node, node, pins->target->program->nodes) {
        int32_t member =
            node->kind == NODE_MEMBER ? target_member(pins->target, node->symbol) : NONE;
        if (member != NONE)
            follow_address(pins, flow, node, member);
    }
    flow_run(flow);
    check_tail(pins);
}
