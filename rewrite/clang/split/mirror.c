#include "rewrite/clang/edits/alignment.h"
#include "rewrite/clang/edits/listing.h"
#include "rewrite/clang/split/parallel.h"
#include "rewrite/clang/uses/effects.h"

/* `base[offset]`, or with no offset `*base`. A vector's `.data()` or `.begin()` goes between. */
struct address {
    const char *base, *offset, *start;
};

static const struct split *split_of(const struct mirror *mirror) {
    return mirror->parallel->split;
}

static struct edits *edits_of(const struct mirror *mirror) {
    return split_of(mirror)->edits;
}

static const char *cannot(const struct mirror *mirror, const struct node *node, const char *why) {
    refuse(edits_of(mirror), node, "%s, so a parallel array cannot be kept in step with it", why);
    return "";
}

static unsigned count_uses(const struct node *top, const struct symbol *symbol) {
    unsigned count = 0;
    DESCENDANTS(node, top) {
        count += node->symbol == symbol;
    }
    return count;
}

static const char *substitute_size(const struct mirror *mirror, const struct node *node) {
    const struct split *split = split_of(mirror);
    const char *cold = split_type_name(split, mirror->part);
    if (target_is_measured_by(split->target, node) && target_is(split->target, node->operand))
        return phrase("sizeof(%s)", cold);
    if (target_is_measured_by(split->target, node) && node->first &&
        is_carrier(split->target, node->first->type))
        return phrase("sizeof(%s)", mirror_value(mirror, bare(node->first)));
    if (node->kind == NODE_SIZEOF)
        return target_is_measured_by(split->target, node)
                   ? cannot(mirror, node, "this size is not that of whole objects")
                   : quote_node(edits_of(mirror), node);
    if (!named_by(node) || node->kind == NODE_CAST || !flow_reaches(split->pins->sizes, node))
        return NULL;
    const struct node *value = only_value_of(split->program, node->symbol);
    if (!value || !is_whole_objects(split->target, value))
        return cannot(mirror, node, "this size is worked out elsewhere");
    return phrase("(%s / sizeof(%s) * sizeof(%s))", quote_node(edits_of(mirror), node),
                  split_type_name(split, 0), cold);
}

/* What a step's value is, seen from before or after the statement that takes it. */
static const char *substitute_effect(const struct mirror *mirror, const struct node *node) {
    if (node->kind == NODE_CALL &&
        side_effect_of(split_of(mirror)->program, node) != SIDE_EFFECT_NONE)
        return cannot(mirror, node, "this call cannot be repeated");
    if (!is_unary(node, STEPS) && !is_binary(node, ASSIGNMENTS))
        return NULL;
    const struct symbol *counter = named_by(node->first);
    bool is_postfix = is_unary(node, "x++ x--"), goes_up = is_unary(node, "++ x++");
    if (!counter || count_uses(mirror->statement, counter) > 1 ||
        is_conditional(node) > is_conditional(mirror->statement) ||
        side_effect_of(split_of(mirror)->program, node->first) != SIDE_EFFECT_NONE ||
        (node->kind == NODE_BINARY && mirror->timing == BEFORE))
        return cannot(mirror, node, "this side effect cannot be repeated");
    const char *name = quote_node(edits_of(mirror), node->first);
    if (is_postfix == (mirror->timing == BEFORE))
        return name;
    bool is_index =
        dressed(node)->parent->kind == NODE_INDEX || calls(dressed(node)->parent, "operator[]");
    return phrase(is_index && !pointee_of(node->type) ? "%s %c 1" : "(%s %c 1)", name,
                  goes_up == is_postfix ? '-' : '+');
}

static const char *substitute_again(const struct node *node, void *mirror) {
    return ((const struct mirror *)mirror)->timing == IN_PLACE ? NULL
                                                               : substitute_effect(mirror, node);
}

static const char *substitute_all(const struct node *node, void *mirror) {
    return substitute_size(mirror, node) ?: substitute_again(node, mirror);
}

const char *mirror_again(const struct mirror *mirror, const struct node *node) {
    return quote_with(edits_of(mirror), node, substitute_again, (void *)mirror);
}

const char *mirror_size(const struct mirror *mirror, const struct node *node) {
    return quote_with(edits_of(mirror), node, substitute_all, (void *)mirror);
}

static const char *again_as_term(const struct mirror *mirror, const struct node *node) {
    bool is_loose = (bare(node)->kind == NODE_BINARY || bare(node)->kind == NODE_CHOICE) &&
                    node->kind != NODE_PARENTHESES;
    return phrase(is_loose && !is_binary(bare(node), "* / %") ? "(%s)" : "%s",
                  mirror_again(mirror, node));
}

bool is_carrier_read(const struct node *node) {
    while (
        dressed(node)->parent && dressed(node)->parent->first == dressed(node) &&
        node->type->shape != SHAPE_POINTER &&
        (dressed(node)->parent->kind == NODE_MEMBER || dressed(node)->parent->kind == NODE_INDEX))
        node = dressed(node)->parent;
    return !is_modified(node);
}

static const char *companion(const struct mirror *mirror, const struct node *node) {
    struct parallel *parallel = mirror->parallel;
    companion_demand(parallel, node->symbol);
    if (mirror->timing == IN_PLACE)
        g_hash_table_add(parallel->done, (void *)node);
    if (is_carrier_read(node))
        g_hash_table_add(parallel->read, (void *)name_in(node->symbol, mirror->part));
    const char *name = companion_name(parallel, node->symbol->name, mirror->part);
    struct span own = span_of_spot(node->spot);
    if (own.source != node->span.source || own.end != node->span.end ||
        own.start < node->span.start || !is_written_out(node))
        return cannot(mirror, node, "a macro names this");
    if (node->kind == NODE_MEMBER && node->first->span.start < node->first->span.end &&
        node->first->span.end <= own.start)
        return phrase("%s%s%s", mirror_again(mirror, node->first),
                      quote((struct span){own.source, node->first->span.end, own.start}), name);
    return phrase("%s%s", quote((struct span){own.source, node->span.start, own.start}), name);
}

/* `pointer` is the text of a pointer or an iterator into the root. */
static struct address by_index(const struct mirror *mirror, const struct node *root,
                               const char *pointer, bool is_iterator) {
    struct mirror plain = {mirror->parallel, mirror->part, AFTER, root};
    const char *start = !root->type->record ? "" : is_iterator ? ".begin()" : ".data()";
    return (struct address){
        companion(&plain, root),
        phrase("%s - %s%s", pointer, quote_operand(edits_of(mirror), root), start), start};
}

static struct address in_home(const struct mirror *mirror, const char *pointer) {
    const struct parallel *parallel = mirror->parallel;
    return (struct address){
        phrase("%s%s", parallel->home, companion_name(parallel, parallel->home_name, mirror->part)),
        phrase("%s - %s%s", pointer, parallel->home, parallel->home_name), ""};
}

static const char *as_pointer(struct address address) {
    if (!address.offset)
        return address.base;
    return phrase(strchr(address.offset, ' ') ? "%s%s + (%s)" : "%s%s + %s", address.base,
                  address.start, address.offset);
}

static const char *as_object(struct address address) {
    return address.offset ? phrase("%s[%s]", address.base, address.offset)
                          : phrase("(*%s)", address.base);
}

static struct address advanced(struct address address, const char *sign, const char *amount) {
    address.offset = address.offset ? phrase("%s %s %s", address.offset, sign, amount)
                     : *sign == '-' ? phrase("-%s", amount)
                                    : amount;
    return address;
}

static const char *mirror_allocation(const struct mirror *mirror, const struct node *cast) {
    const struct split *split = split_of(mirror);
    const struct node *call = uncast(cast);
    if (call->kind != NODE_CALL || !pins_is_given_size(split->pins, call) ||
        !(allocator_of(call) || split_is_new_block(split, call)))
        return cannot(mirror, cast, "it is not known which array this pointer leads into");
    g_hash_table_add(mirror->parallel->done, (void *)call);
    const char *text = phrase("%s(%s)", quote(callee_span(call)), mirror_arguments(mirror, call));
    const char *type = split_type_name(split, mirror->part);
    if (!is_written_out(call) || call->starts_in_macro || call->first->kind != NODE_OTHER)
        return cannot(mirror, call, "a macro or a method allocates this");
    if (cast->is_implicit)
        return text;
    return token_is(cast->span.source->tokens, first_token(cast), "(")
               ? phrase("(%s *)%s", type, text)
               : phrase("static_cast<%s *>(%s)", type, text);
}

static const char *mirror_new(const struct mirror *mirror, const struct node *node) {
    const char *text = phrase("new %s", split_type_name(split_of(mirror), mirror->part));
    const struct tokens *tokens = node->span.source->tokens;
    if (token_is(tokens, node->spot.index + 1, "(") || !is_written_out(node))
        return cannot(mirror, node, "this object is made in memory from elsewhere");
    CHILDREN(child, node) {
        if (child->type->shape == SHAPE_INTEGER)
            text = phrase("%s[%s]", text, mirror_again(mirror, child));
        else if (bare(child)->kind == NODE_LIST)
            text = phrase("%s%s", text, mirror_value(mirror, child));
        else if (token_is(tokens, last_token(node), ")"))
            text =
                phrase("%s(%s)", text,
                       bare(child)->kind == NODE_CALL ? mirror_arguments(mirror, bare(child)) : "");
    }
    return text;
}

static struct address address_of(const struct mirror *mirror, const struct node *node);

static struct address address_of_call(const struct mirror *mirror, const struct node *call) {
    const struct target *target = split_of(mirror)->target;
    const struct node *object = call->first, *first = argument(call, 0);
    if (calls(call, "data begin end cbegin cend") && is_vector_of_target(target, object->type))
        return (struct address){phrase("%s.%s()", mirror_value(mirror, object), call->symbol->name),
                                NULL, ""};
    if (calls(call, "operator+ operator-") && first && is_carrier(target, object->type))
        return advanced(address_of(mirror, object), call->symbol->name + strlen("operator"),
                        again_as_term(mirror, first));
    if (calls(call, "operator->") || (call->symbol && call->symbol->is_constructor && first))
        return address_of(mirror, first ?: object);
    return (struct address){0};
}

static struct address address_of_operator(const struct mirror *mirror, const struct node *node) {
    const struct node *object = is_unary(node, "&") ? bare(node->first) : NULL;
    bool is_second = node->kind == NODE_BINARY && !pointee_of(node->first->type);
    if (object && object->kind == NODE_INDEX)
        return advanced(address_of(mirror, object->first), "+",
                        again_as_term(mirror, object->last));
    if (object)
        return (struct address){phrase("&%s", mirror_value(mirror, object)), NULL, ""};
    if (is_binary(node, "+ -"))
        return advanced(address_of(mirror, is_second ? node->last : node->first), node->op,
                        again_as_term(mirror, is_second ? node->first : node->last));
    if (node->kind == NODE_CHOICE)
        return (struct address){phrase("(%s ? %s : %s)", mirror_again(mirror, node->first),
                                       mirror_value(mirror, node->first->next),
                                       mirror_value(mirror, node->last)),
                                NULL, ""};
    return (struct address){0};
}

/* For a pointer, an iterator or an array. */
static struct address address_of(const struct mirror *mirror, const struct node *node) {
    const struct split *split = split_of(mirror);
    const struct node *whole = node;
    while ((node->kind == NODE_CAST || node->kind == NODE_PARENTHESES) &&
           is_carrier(split->target, node->last->type))
        node = node->last;
    const struct symbol *symbol = named_by(is_unary(node, STEPS)     ? node->first
                                           : node->kind == NODE_CAST ? NULL
                                                                     : node);
    const struct node *anchor = symbol ? anchor_of(split, symbol) : NULL;
    struct address address = {0};
    if (node->type->shape == SHAPE_ARRAY)
        return (struct address){mirror_value(mirror, node), NULL, ""};
    if (is_zero(node))
        return (struct address){quote_node(split->edits, whole), NULL, ""};
    if (anchor && node->type->shape != SHAPE_REFERENCE &&
        (node->type->record || target_is(split->target, node->type->inner)))
        return by_index(mirror, anchor, mirror_again(mirror, node), node->type->record != NULL);
    if (mirror->parallel->home && symbol)
        return in_home(mirror, mirror_again(mirror, node));
    if (symbol && node->kind != NODE_UNARY)
        return (struct address){companion(mirror, node), NULL, ""};
    if (node->kind == NODE_NEW)
        return (struct address){mirror_new(mirror, node), NULL, ""};
    address =
        node->kind == NODE_CALL ? address_of_call(mirror, node) : address_of_operator(mirror, node);
    if (address.base)
        return address;
    if (mirror->parallel->home)
        return in_home(mirror, again_as_term(mirror, node));
    return (struct address){
        node->kind == NODE_CAST
            ? mirror_allocation(mirror, node)
            : cannot(mirror, node, "it is not known which array this pointer leads into"),
        NULL, ""};
}

/* A pointer with no offset may need parentheses before it is indexed. */
static struct address tight(struct address address) {
    if (*address.base == '&')
        address.base = phrase("(%s)", address.base);
    return address;
}

static const char *substitute_element(const struct node *node, void *context) {
    const struct mirror *mirror = context;
    if (node->kind == NODE_DESIGNATED || !is_carrier(split_of(mirror)->target, node->type) ||
        node == mirror->statement)
        return NULL;
    return mirror_value(mirror, node);
}

static const char *mirror_array_list(const struct mirror *mirror, const struct node *list) {
    struct mirror inner = {mirror->parallel, mirror->part, mirror->timing, list};
    return quote_with(edits_of(mirror), list, substitute_element, &inner);
}

static const char *mirror_list(const struct mirror *mirror, const struct node *list) {
    const struct split *split = split_of(mirror);
    g_hash_table_add(mirror->parallel->done, (void *)list);
    if (list_is_all_zero(list) && (list->first || list->span.source))
        return list->first ? "{0}" : "{}";
    if (!is_target_list(split->target, list))
        return mirror_array_list(mirror, list);
    if (list->is_implicit && list->parent->is_implicit && !list_is_all_zero(list))
        return cannot(mirror, list, "this list leaves out braces");
    if (list->starts_in_macro && list_fills_other_part(split->target, split->arrangement, list))
        return cannot(mirror, list, "a macro fills this object");
    return list_of_part(split->target, split->arrangement, list, mirror->part, NULL, NULL,
                        split->edits);
}

static const char *mirror_call(const struct mirror *mirror, const struct node *call) {
    const struct split *split = split_of(mirror);
    const struct node *object = call->first, *first = argument(call, 0);
    bool is_vector = is_vector_of_target(split->target, pointee_of(object->type) ?: object->type);
    const char *type = split_type_name(split, mirror->part);
    if (call->symbol && call->symbol->is_constructor && !call->symbol->bodies) {
        g_hash_table_add(mirror->parallel->done, (void *)call);
        if (first && first == call->last &&
            (element_of(bare(first)->type) == call->type || bare(first)->kind == NODE_LIST))
            return mirror_value(mirror, first);
        return phrase(is_vector_of_target(split->target, call->type) ? "std::vector<%s>(%s)"
                                                                     : "%s(%s)",
                      type, mirror_arguments(mirror, call));
    }
    if (calls(call, "move") && first)
        return phrase("std::move(%s)", mirror_value(mirror, first));
    if (calls(call, "operator[]") && is_vector)
        return phrase("%s[%s]", mirror_value(mirror, object), mirror_again(mirror, first));
    if (call->symbol && calls(call, "at front back") && is_vector)
        return phrase("%s%s%s(%s)", mirror_value(mirror, object),
                      pointee_of(object->type) ? "->" : ".", call->symbol->name,
                      mirror_arguments(mirror, call));
    if (calls(call, "operator*") && is_carrier(split->target, object->type))
        return as_object(tight(address_of(mirror, object)));
    return cannot(mirror, call, "this call gives a whole object");
}

const char *mirror_value(const struct mirror *mirror, const struct node *node) {
    const struct split *split = split_of(mirror);
    const struct node *inner =
        node->kind == NODE_CAST && node->is_implicit && is_std(node->type, "initializer_list")
            ? bare(node)
            : node;
    if (inner->type->shape == SHAPE_POINTER || is_std(inner->type, "__normal_iterator") ||
        is_zero(inner))
        return as_pointer(address_of(mirror, inner));
    node = inner;
    const struct node *anchor =
        named_by(node) && node->kind != NODE_CAST && node->kind != NODE_PARENTHESES
            ? anchor_of(split, node->symbol)
            : NULL;
    switch (node->kind) {
    case NODE_NAME:
    case NODE_MEMBER:
        return anchor         ? as_object(by_index(mirror, anchor,
                                                   phrase("&%s", quote_node(split->edits, node)), false))
               : node->symbol ? companion(mirror, node)
                              : cannot(mirror, node, "this depends on a template's parameter");
    case NODE_INDEX: {
        struct address array = tight(address_of(mirror, node->first));
        return as_object(advanced(
            array, "+", (array.offset ? again_as_term : mirror_again)(mirror, node->last)));
    }
    case NODE_LITERAL:
        return target_is(split->target, node->type)
                   ? phrase("(%s)%s", split_type_name(split, mirror->part),
                            mirror_value(mirror, node->last))
                   : cannot(mirror, node, "this array has no name");
    case NODE_LIST:
        return mirror_list(mirror, node);
    case NODE_CALL:
        return mirror_call(mirror, node);
    case NODE_CAST:
    case NODE_PARENTHESES:
        if (!is_carrier(split->target, node->last->type))
            break;
        return phrase("%s%s",
                      node->last->kind == NODE_LIST && !node->is_implicit
                          ? split_type_name(split, mirror->part)
                          : "",
                      mirror_value(mirror, node->last));
    case NODE_UNARY:
        return as_object(tight(address_of(mirror, node->first)));
    case NODE_CHOICE:
        return address_of_operator(mirror, node).base;
    default:
        break;
    }
    return cannot(mirror, node, "it is not known which array this object lies in");
}

const char *mirror_access(const struct mirror *mirror, const struct node *member) {
    if (member->first->type->shape != SHAPE_POINTER)
        return phrase("%s.", mirror_value(mirror, member->first));
    struct address address = tight(address_of(mirror, member->first));
    return address.offset ? phrase("%s.", as_object(address)) : phrase("%s->", address.base);
}

const char *mirror_arguments(const struct mirror *mirror, const struct node *call) {
    const struct split *split = split_of(mirror);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const struct node *node = call->first->next; node && node->span.source;
         node = node->next) {
        const struct node *typed = is_untyped(node->type) ? uncast(node) : node;
        while (typed != node && !is_carrier(split->target, typed->type) && typed->parent != call)
            typed = typed->parent;
        bool carries =
            is_carrier(split->target, typed->type) || is_carrier(split->target, bare(node)->type);
        const char *own = carries ? mirror_value(mirror, typed) : mirror_size(mirror, node);
        if (!carries && is_untyped(node->type) && !is_zero(node) &&
            node->type->inner->shape == SHAPE_VOID)
            cannot(mirror, node, "these bytes have no type");
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", rounded_size(node, own));
    }
    return g_intern_string(text->str);
}
