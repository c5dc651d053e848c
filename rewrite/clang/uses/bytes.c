/* Follows each pointer that stops or starts being one to the target, and finds the code that then
 * treats the object as bytes. Containers of `void *` mix pointers of all types, so what lies beyond
 * one counts only where the target's size turns up too. */
#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/tree/query.h"
#include "rewrite/clang/uses/pins.h"

enum { STEPS_MAX = 3 };

/* These take a block as a whole, or only keep its address. */
#define INDIFFERENT                                                                                \
    "free munmap madvise posix_madvise mlock munlock mprotect malloc_usable_size prefetch "        \
    "_mm_prefetch _mm_free _mm_clflush qsort qsort_r lfind printf fprintf snprintf sprintf "       \
    "__printf_chk __fprintf_chk object_size dynamic_object_size move forward launder align "       \
    "assume_aligned expect min max swap posix_memalign"
#define TRANSFERS                                                                                  \
    "read write pread pwrite pread64 pwrite64 fread fwrite fread_unlocked fwrite_unlocked recv "   \
    "send recvfrom sendto ioctl msgsnd msgrcv mq_send mq_receive getrandom gzread gzwrite msync"

static const char *bytes_reason(const struct pins *pins, const struct node *node,
                                const struct trace *trace, const char *what) {
    const struct program *program = pins->target->program;
    const char *here = place_of(program, node), *from = place_of(program, trace->origin);
    return phrase("%s: the bytes of %s %s%s", from, pins->target->name, what,
                  here == from ? "" : phrase(" at %s", here));
}

static bool function_is_given_size(const struct pins *pins, const struct node *node) {
    const struct node *function = function_of(node), *parameter;
    for (int32_t i = 0; function && (parameter = parameter_of(function, i)); i++)
        if (flow_reaches(pins->sizes, parameter->symbol))
            return true;
    return false;
}

static struct trace moved(const struct pins *pins, struct trace trace, const struct node *amount,
                          int64_t unit) {
    int64_t count;
    if (amount && flow_reaches(pins->sizes, amount))
        return trace;
    bool is_known = value_of(amount, &count) && trace.offset != OFFSET_UNKNOWN &&
                    trace.steps++ < STEPS_MAX && ABS(count) < INT32_MAX;
    trace.offset = is_known ? trace.offset + count * unit : OFFSET_UNKNOWN;
    return trace;
}

static void use_bytes(struct pins *pins, const struct node *node, const struct trace *trace,
                      int64_t size) {
    const struct symbol *first = target_field(pins->target, 0);
    bool is_likely =
        trace->offset == 0 && node->type == first->type && node->type->shape != SHAPE_BYTE;
    if (trace->offset != OFFSET_UNKNOWN && (!trace->is_shared || is_likely))
        pin_object_bytes(pins, trace->object, trace->offset + size,
                         bytes_reason(pins, node, trace, "are used by their position"));
    else if (trace->offset == OFFSET_UNKNOWN && node->type->shape != SHAPE_POINTER &&
             (!trace->is_shared || function_is_given_size(pins, node)))
        pins_add_hazard(pins, bytes_reason(pins, node, trace, "are used one by one"));
}

/* A byte that goes only to the like place in another object, as in a generic swap. */
static bool is_only_copied(const struct pins *pins, const struct node *byte) {
    const struct node *outer = dressed(byte), *parent = outer->parent;
    const struct symbol *kept = destination_of(outer);
    bool is_copy = is_binary(parent, "=") && parent->parent && !is_expression(parent->parent);
    const struct node *other = is_copy ? bare(other_operand(outer)) : NULL;
    kept = other ? named_by(other) : kept;
    if (is_local(kept) && kept->type == byte->type && kept->kind == SYMBOL_VARIABLE) {
        const GPtrArray *stores = stores_of(pins->target->program, kept);
        unsigned reads = 0;
        USES(use, kept) {
            reads += is_modified(use) ? 0 : is_binary(dressed(use)->parent, "=") ? 1 : 2;
        }
        return reads == 1 && stores && stores->len == 1 &&
               bare(stores->pdata[0])->type == byte->type &&
               flow_reaches(pins->pointers, bare(stores->pdata[0])->first);
    }
    return other && (other->kind == NODE_INDEX || is_unary(other, "*")) &&
           other->type == byte->type && named_by(other->first) &&
           flow_reaches(pins->pointers, named_by(other->first));
}

static void follow_storage(struct pins *pins, const struct node *pointer, struct trace trace,
                           bool is_entry);

static void copy_bytes(struct pins *pins, const struct node *node, const struct trace *trace) {
    const struct node *call = node->parent, *length = call->last;
    int64_t size, whole = element_of(trace->object)->size;
    bool is_sized = flow_reaches(pins->sizes, length), is_known = value_of(length, &size);
    if (!call->symbol || (trace->is_shared && !is_sized))
        return;
    const char *reason =
        bytes_reason(pins, node, trace, phrase("are counted out for %s", call->symbol->name));
    if (is_known && !flow_reaches(pins->offsets, length) && trace->offset != OFFSET_UNKNOWN) {
        if (trace->offset || size % MAX(whole, 1) || !size)
            pin_object_bytes(pins, trace->object,
                             is_sized && size < whole ? INT32_MAX
                             : is_sized               ? 0
                                                      : trace->offset + size,
                             reason);
        else if (!is_sized)
            pins->keeps_size = pins->keeps_size ?: reason;
    } else if (!is_sized && !flow_reaches(pins->offsets, length) &&
               !calls(call, "memset bzero explicit_bzero") && !is_binary(uncast(length), "-")) {
        pins_add_hazard(pins, reason);
    }
    if (calls(call, "memcmp") && !is_binary(dressed(call)->parent, "== != && ||") &&
        !is_unary(dressed(call)->parent, "!") && dressed(call)->parent->kind != NODE_BRANCH &&
        !(dressed(call)->parent->kind == NODE_CHOICE &&
          dressed(call)->parent->first == dressed(call)))
        pins_add_hazard(pins, bytes_reason(pins, node, trace, "decide an order"));
    else if (calls(call, "memcmp"))
        pins->needs_no_padding = bytes_reason(pins, node, trace, "and its padding are compared");
    if (!calls(call, "memcmp memcpy memmove") || argument_index(node) > 1)
        return;
    const struct node *other = argument(call, !argument_index(node));
    const struct ctype *type = element_of(uncast(other)->type->inner);
    if (type && type->record && !target_lies_in(pins->target, type))
        pin_object_bytes(
            pins, trace->object, is_known ? size : INT32_MAX,
            bytes_reason(pins, node, trace, phrase("are copied to or from %s", type->name)));
    else if (!target_lies_in(pins->target, type))
        follow_storage(pins, other, *trace, false);
}

/* As pthread_create and qsort do. */
static void follow_into_callbacks(struct pins *pins, const struct node *call, struct trace trace) {
    trace.is_shared = true;
    CHILDREN(child, call) {
        const struct node *name =
            is_unary(uncast(child), "&") ? uncast(uncast(child)->first) : uncast(child);
        POINTERS(const struct node, body,
                 name->kind == NODE_NAME && name->symbol ? name->symbol->bodies : NULL) {
            CHILDREN(parameter, body) {
                if (parameter->kind == NODE_VARIABLE && is_untyped(parameter->type))
                    flow_add_symbol(pins->pointers, parameter->symbol, trace);
            }
        }
    }
}

/* A comparison may read a bare key as the object that it is the start of. */
static void check_key(struct pins *pins, const struct node *call, const struct trace *trace) {
    const struct ctype *key =
        pointee_of(uncast(argument(call, 0))->type) ?: uncast(argument(call, 0))->type;
    POINTERS(const struct node, entry, target_lies_in(pins->target, key) ? NULL : pins->entries) {
        const struct symbol *parameter = entry->kind == NODE_CAST ? named_by(entry) : NULL;
        const struct node *function = function_of(entry);
        if (!parameter || parameter->kind != SYMBOL_PARAMETER || parameter->index || !function ||
            !function->symbol || !mentions(call->last, function->symbol))
            continue;
        const char *reason = reason_at(pins->target->program, call,
                                       "this key is read as the start of %s", pins->target->name);
        pin_object_bytes(pins, trace->object, key->size > 0 ? key->size : INT32_MAX, reason);
        pins->cannot_grow = pins->cannot_grow ?: reason;
    }
}

static void pass_outside(struct pins *pins, const struct node *node, const struct trace *trace) {
    const struct node *call = node->parent;
    const struct symbol *callee = call->symbol;
    bool is_sized = pins_is_given_size(pins, call);
    follow_into_callbacks(pins, call, *trace);
    if (calls(call, "bsearch lfind") && argument_index(node) == 1)
        check_key(pins, call, trace);
    if (calls(call, "memset bzero explicit_bzero memcpy memmove memcmp"))
        copy_bytes(pins, node, trace);
    if (allocator_of(call) || calls(call, "memset memcpy memmove bsearch"))
        flow_add(pins->pointers, call, *trace);
    if (allocator_of(call) || calls_allocator_hook(call) ||
        calls(call, "memset bzero explicit_bzero memcpy memmove memcmp bsearch " INDIFFERENT) ||
        (callee && g_str_has_prefix(callee->name, "operator delete")) || !pointee_of(node->type) ||
        (trace->is_shared && !is_sized))
        return;
    /* A library that cannot know the type, and is told no size, only keeps the address. */
    bool is_cookie = !is_sized && node->type->inner->shape == SHAPE_VOID &&
                     !calls(call, TRANSFERS) && (!callee || callee->is_system);
    bool keeps_address = callee && callee->is_std && callee->owner &&
                         callee->owner->arguments->len &&
                         g_ptr_array_find(callee->owner->arguments, node->type, NULL);
    if (!is_cookie && !keeps_address && !node->type->inner->record)
        pins_add_hazard(
            pins,
            bytes_reason(pins, node, trace,
                         phrase("may be a file format, a protocol or an ABI, as they go through %s",
                                callee ? callee->name : "a function pointer")));
}

static void follow_arithmetic(struct pins *pins, const struct node *node,
                              const struct trace *trace) {
    const struct node *parent = node->parent,
                      *amount = parent->kind == NODE_UNARY ? NULL : other_operand(node);
    int64_t unit = pointee_of(node->type) ? MAX(node->type->inner->size, 1) : 1, count;
    if (amount && (pointee_of(amount->type) || flow_reaches(pins->offsets, amount)))
        return;
    struct trace onward =
        is_binary(parent, "& | ^")
            ? *trace
            : moved(pins, *trace, amount, is_binary(parent, "- -=") ? -unit : unit);
    /* What lies before the object is an allocator's header, and what lies behind is not its own. */
    if ((onward.offset != OFFSET_UNKNOWN && onward.offset < 0) ||
        (amount && uncast(amount)->kind == NODE_SIZEOF && flow_reaches(pins->sizes, amount) &&
         value_of(amount, &count)))
        return;
    if (parent->kind == NODE_INDEX && !is_unary(dressed(parent)->parent, "&")) {
        if (!parent->type->record && !is_only_copied(pins, parent))
            use_bytes(pins, parent, &onward, unit);
        return;
    }
    flow_add(pins->pointers, parent->kind == NODE_INDEX ? dressed(parent)->parent : parent, onward);
    if (is_modified(node) && named_by(node))
        flow_add_symbol(pins->pointers, named_by(node), onward);
}

/* False once it is a pointer to the target again. */
static bool take_view(struct pins *pins, const struct node *node, struct trace *trace) {
    const struct ctype *view = pointee_of(node->type);
    if (!view)
        return node->type->shape == SHAPE_INTEGER && node->type->size == sizeof(void *);
    if (target_lies_in(pins->target, view)) {
        if (trace->offset > 0 && !trace->is_shared && target_is(pins->target, trace->object))
            pins->keeps_size =
                pins->keeps_size ?: bytes_reason(pins, node, trace, "are stepped over by a number");
        return false;
    }
    if (view->record && node->kind == NODE_CAST && pointee_of(node->last->type) != view) {
        bool is_direct = node == trace->origin || uncast(node) == uncast(trace->origin);
        if (trace->offset == 0)
            pin_overlay(pins, trace->object, view,
                        is_direct || (!trace->is_shared && !is_conditional(node)), node);
        else if (trace->offset != OFFSET_UNKNOWN && !trace->is_shared)
            use_bytes(pins, node, trace, MAX(view->size, 1));
        /* From here on it mixes with the pointers that really are of that type. */
        trace->is_shared = true;
    }
    return true;
}

static bool visit_pointer(struct flow *flow, const struct node *node, struct trace *trace,
                          void *context) {
    struct pins *pins = context;
    const struct node *parent = node->parent;
    if (node->type->shape == SHAPE_ARRAY)
        return true;
    if (!take_view(pins, node, trace))
        return false;
    const struct symbol *field = destination_of(node);
    if (field && field->is_system && field->kind == SYMBOL_FIELD && !trace->is_shared &&
        (g_str_has_suffix(field->name, "base") || strstr(field->name, "buf") ||
         (pointee_of(node->type) && node->type->inner->shape == SHAPE_BYTE)))
        pins_add_hazard(
            pins,
            bytes_reason(pins, node, trace,
                         phrase("may be a file format, a protocol or an ABI, as they go through %s",
                                field->name)));
    else if (is_unary(parent, "*") && !parent->type->record && !is_only_copied(pins, parent))
        use_bytes(pins, parent, trace, MAX(parent->type->size, 1));
    else if (parent->kind == NODE_INDEX || is_unary(parent, STEPS) ||
             is_binary(parent, "+ - += -= ?= & | ^") ||
             (parent->kind == NODE_BINARY && !parent->op && parent->type == node->type))
        follow_arithmetic(pins, node, trace);
    else if (argument_index(node) != NONE &&
             !(parent->symbol ? parent->symbol->bodies : flow_callees(flow, parent)))
        pass_outside(pins, node, trace);
    return true;
}

static void judge_origin(struct pins *pins, const struct origin *origin, const struct trace *trace,
                         bool is_entry) {
    const struct node *node = origin->node;
    const struct symbol *storage = origin->kind == ORIGIN_STORAGE ? named_by(node) : NULL;
    int64_t descriptor;
    bool is_filled =
        origin->kind == ORIGIN_STORAGE && (node->kind == NODE_STRING || node->kind == NODE_LITERAL);
    POINTERS(const struct node, value, storage ? stores_of(pins->target->program, storage) : NULL) {
        is_filled |= !(value->kind == NODE_LIST &&
                       (!value->first || (value->first == value->last && is_zero(value->first)))) &&
                     !element_of(storage->type)->record;
    }
    bool is_foreign = calls(node, "mmap mmap64")
                          ? !(value_of(argument(node, 4), &descriptor) && descriptor <= 0)
                          : calls(node, "shmat dlsym") ||
                                (origin->kind == ORIGIN_CALL && node->symbol &&
                                 !allocator_of(node) && pointee_of(node->type) &&
                                 (node->type->to_const || node->type->inner->shape != SHAPE_VOID) &&
                                 !node->symbol->is_std);
    if (is_filled || is_foreign)
        pins_add_hazard(
            pins,
            bytes_reason(
                pins, node, trace,
                is_filled
                    ? "are spelled out"
                    : phrase("may be a file format, a protocol or an ABI, as they come from %s",
                             node->symbol->name)));
    /* The storage of a string or a vector is used through its methods, which are not followed. */
    if (origin->kind == ORIGIN_CALL && node->symbol && node->symbol->is_std &&
        node->symbol->owner && named_by(node->first))
        USES(use, named_by(node->first)) {
            const struct node *call = dressed(use)->parent;
            if (call != node &&
                !calls(call, "size resize reserve capacity clear empty data operator[]"))
                pins_add_hazard(pins, bytes_reason(pins, use, trace,
                                                   phrase("lie in %s, which is used as bytes",
                                                          use->symbol->name)));
            else if (call != node && calls(call, "data"))
                flow_add(pins->pointers, call,
                         (struct trace){trace->origin, trace->object, OFFSET_UNKNOWN,
                                        .is_argument = true});
        }
    bool is_counted = origin->kind == ORIGIN_CALL
                          ? pins_is_given_size(pins, node) || !allocator_of(node) ||
                                is_zero(argument(node, allocator_of(node)->size))
                          : origin->kind != ORIGIN_STORAGE ||
                                (storage && storage->declarations &&
                                 flow_reaches(pins->sizes, storage->declarations->first));
    if (is_entry && !is_counted && !origin->arithmetic && !origin->is_stored &&
        !pins->cannot_grow &&
        !(origin->wrapper_count && pins_is_given_size(pins, origin->wrappers[0])))
        pins->cannot_grow =
            reason_at(pins->target->program, node, "the room for %s is not measured by its size",
                      pins->target->name);
}

/* The memory behind the pointer holds a target, so all else that is done with it matters too. */
static void follow_storage(struct pins *pins, const struct node *pointer, struct trace trace,
                           bool is_entry) {
    SCOPED(origins) origins = origins_of(pins->target->program, pointer, pins_clues(pins));
    bool is_offset = false;
    ARRAY_EACH(struct origin, origin, origins->found) {
        is_offset |= origin->arithmetic != NULL;
        if (!origin->is_doubtful && !trace.is_shared)
            judge_origin(pins, origin, &trace, is_entry);
    }
    bool was_shared = trace.is_shared;
    trace.offset = is_offset || !is_entry ? OFFSET_UNKNOWN : 0;
    trace.is_argument = true;
    POINTERS(const struct symbol, symbol, origins->symbols) {
        const struct ctype *content = element_of(symbol->type->inner ?: symbol->type);
        trace.is_shared =
            was_shared || content->record || (!is_local(symbol) && content->shape == SHAPE_VOID);
        flow_add_symbol(pins->pointers, symbol, trace);
    }
}

static bool is_member_to_container(const struct pins *pins, const struct node *cast) {
    const struct node *value = uncast(cast);
    return is_binary(value, "- +") &&
           (flow_reaches(pins->offsets, value->last) || uncast(value->last)->kind == NODE_OFFSETOF);
}

static void note_cast(struct pins *pins, const struct node *cast) {
    const struct target *target = pins->target;
    const struct ctype *from = pointee_of(cast->last->type), *to = pointee_of(cast->type);
    /* A cast to a reference shows the type of the object. */
    if (!from && !to && !cast->is_implicit && cast->type->shape != SHAPE_VOID &&
        cast->last->kind != NODE_LIST)
        from = cast->last->type, to = cast->type;
    if (!cast->type || !cast->last->type || from == to ||
        (from && to && (derives_from(from, to) || derives_from(to, from))) || !is_evaluated(cast) ||
        cast->type->shape == SHAPE_DEPENDENT || cast->last->type->shape == SHAPE_DEPENDENT ||
        (to && to->shape == SHAPE_DEPENDENT) || (from && from->shape == SHAPE_DEPENDENT))
        return;
    /* As with MAP_FAILED: a pointer that is only compared leads nowhere. */
    if (pointee_of(cast->type) && is_binary(with_casts(cast)->parent, "== != < <= > >="))
        return;
    bool leaves = target_lies_in(target, from), enters = target_lies_in(target, to);
    if (leaves != enters && from && to && (leaves ? to : from)->record &&
        is_other_variant(target, leaves ? from : to, leaves ? to : from))
        return;
    if (!pointee_of(cast->type) && to && leaves != enters) {
        pin_overlay(pins, leaves ? from : to, leaves ? to : from, true, cast);
    } else if (leaves && !enters && (to || cast->type->size == sizeof(void *))) {
        g_ptr_array_add(pins->exits, (void *)cast);
        /* After the object there is most likely other data. */
        int64_t step;
        bool is_behind = is_binary(bare(cast->last), "+") &&
                         value_of(bare(cast->last)->last, &step) && step == 1 && !cast->is_implicit;
        flow_add(
            pins->pointers, cast,
            (struct trace){.origin = cast, .object = element_of(from), .is_shared = is_behind});
    } else if (enters && !leaves && cast->last->type->shape != SHAPE_ARRAY && !is_zero(cast) &&
               !is_member_to_container(pins, cast)) {
        g_ptr_array_add(pins->entries, (void *)cast);
    } else if (enters && leaves && element_of(from) != element_of(to) &&
               target_offset_in(target, from) != target_offset_in(target, to)) {
        pin_overlay(pins, from, to, false, cast);
    }
}

static void follow_entry(struct pins *pins, const struct node *entry) {
    const struct node *pointer = entry->kind == NODE_NEW ? entry->first : entry->last;
    const struct ctype *object = element_of(entry->type->inner),
                       *from = pointee_of(uncast(pointer)->type);
    if (entry->kind == NODE_CAST && from && !target_lies_in(pins->target, from) &&
        (from->record || (is_unary(uncast(pointer), "&") && from->shape != SHAPE_BYTE)))
        pin_overlay(pins, object, from,
                    !is_binary(uncast(pointer), "+") && !is_unary(uncast(pointer), "&"), entry);
    follow_storage(pins, pointer, (struct trace){.origin = entry, .object = object}, true);
}

void find_byte_uses(struct pins *pins) {
    const struct program *program = pins->target->program;
    pins->pointers = flow_new(program, visit_pointer, pins);
    POINTERS(const struct node, node, program->nodes) {
        if (node->kind == NODE_CAST && node->last)
            note_cast(pins, node);
        else if (node->kind == NODE_NEW && target_is_pointed_at(pins->target, node->type) &&
                 node->first && is_untyped(node->first->type))
            g_ptr_array_add(pins->entries, (void *)node);
    }
    flow_run(pins->pointers);
    POINTERS(const struct node, entry, pins->entries) {
        follow_entry(pins, entry);
    }
    flow_run(pins->pointers);
}
