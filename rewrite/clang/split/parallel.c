#include "rewrite/clang/split/parallel.h"

#include "rewrite/clang/uses/effects.h"

#define VECTOR_CHANGES                                                                             \
    "operator= assign swap resize reserve shrink_to_fit clear push_back emplace_back pop_back "    \
    "insert erase"
/* These neither copy nor move an object. */
#define LOOKS                                                                                      \
    "size empty capacity max_size data begin end cbegin cend rbegin rend front back at "           \
    "operator[] "                                                                                  \
    "operator* operator-> operator+ operator- operator++ operator-- operator+= operator-= "        \
    "operator== operator!= operator< operator> operator<= operator>= for_each find_if "            \
    "find_if_not "                                                                                 \
    "count_if any_of all_of none_of accumulate min_element max_element lower_bound upper_bound "   \
    "is_sorted distance next prev move addressof ref cref ssize printf fprintf prefetch"

static bool is_object(const struct target *target, const struct ctype *type) {
    return !pointee_of(type) && is_carrier(target, type) && !is_std(type, "__normal_iterator");
}

static const struct symbol *only_object(const struct split *split, const struct ctype *type,
                                        bool *is_only) {
    const struct symbol *found = NULL;
    POINTERS(const struct symbol, symbol, split->program->symbols) {
        if (symbol->kind > SYMBOL_FIELD || !symbol->declarations ||
            element_of(symbol->type) != type)
            continue;
        bool escapes = symbol->type->shape == SHAPE_ARRAY || symbol->kind == SYMBOL_FIELD ||
                       !target_is(split->target, type);
        USES(use, symbol) {
            escapes |= is_unary(dressed(use)->parent, "&");
        }
        *is_only &= !(escapes && found);
        found = escapes ? symbol : found;
    }
    return found;
}

/* If every pointer leads into one array with a fixed name, the index finds the cold members. */
static void find_home(struct parallel *parallel) {
    const struct split *split = parallel->split;
    bool is_only = !split->body->source->in_cxx && !split->pins->strays->len;
    const struct symbol *array = only_object(split, split->target->record->type, &is_only);
    const struct symbol *holder = array && array->owner
                                      ? only_object(split, array->owner->type, &is_only)
                                      : NULL,
                        *outer = holder ?: array;
    POINTERS(const struct node, entry, split->pins->entries) {
        is_only &= split_is_old_object(split, entry);
    }
    POINTERS(const struct node, node, split->program->nodes) {
        is_only &= !(node->kind == NODE_LITERAL && target_lies_in(split->target, node->type) &&
                     (node->type->shape == SHAPE_ARRAY || is_unary(dressed(node)->parent, "&")));
    }
    if (!is_only || !array || array->type->shape != SHAPE_ARRAY ||
        !target_is(split->target, array->type->inner) || outer->kind != SYMBOL_VARIABLE ||
        function_of(outer->declarations) || (holder && !holder->type->record))
        return;
    POINTERS(const struct symbol, symbol, split->program->symbols) {
        if (symbol != outer && symbol->name == outer->name && symbol->kind <= SYMBOL_PARAMETER)
            return;
    }
    POINTERS(const struct node, node, split->program->nodes) {
        bool is_declared = !split_part_of(split, node);
        DECLARATIONS(declaration, outer) {
            is_declared |= declaration->span.source != node->span.source ||
                           declaration->span.start < node->span.start;
        }
        if (!is_declared)
            return;
    }
    parallel->home = holder ? phrase("%s.", holder->name) : "";
    parallel->home_name = array->name;
    companion_demand(parallel, array);
}

static void redirect_access(struct parallel *parallel, const struct node *member) {
    struct mirror mirror = {parallel, split_part_of(parallel->split, member), IN_PLACE, member};
    struct span name = span_of_spot(member->spot);
    if (name.source != member->span.source || name.end != member->span.end ||
        !is_written_out(member))
        refuse(parallel->split->edits, member,
               "a macro reaches %s, so it is not known which array that lies in",
               member->symbol->name);
    else if (!is_evaluated(member) && is_zero(member->first))
        edit(parallel->split->edits, member->span, "((%s *)0)->%s",
             split_type_name(parallel->split, mirror.part), quote(name));
    else
        edit(parallel->split->edits, member->span, "%s%s", mirror_access(&mirror, member),
             quote(name));
}

static void mirror_library_call(struct parallel *parallel, const struct node *call) {
    const struct split *split = parallel->split;
    const struct ctype *object = pointee_of(call->first->type) ?: call->first->type;
    bool carries = false;
    CHILDREN(child, call) {
        carries |= is_carrier(split->target, child->type);
    }
    if (!carries || calls(call, LOOKS) + (calls(call, "move") && argument(call, 1)) == 1 ||
        is_std(object, "__normal_iterator") ||
        (call->symbol->is_constructor && is_carrier(split->target, call->type)) ||
        (calls(call, "swap") && pointee_of(call->last->type)))
        return;
    if ((calls(call, VECTOR_CHANGES) && is_object(split->target, object)) ||
        (calls(call, "swap") && is_object(split->target, call->last->type)))
        mirror_statement(parallel, call);
    else
        refuse(
            split->edits, call,
            "%s may copy or keep whole objects, so a parallel array cannot be kept in step with it",
            call->symbol->name);
}

static void mirror_exit(struct parallel *parallel, const struct node *exit) {
    const struct split *split = parallel->split;
    const struct node *call = with_casts(exit)->parent;
    unsigned fate = is_carrier(split->target, exit->last->type) ? split_fate_of(split, exit) : 0;
    if (!fate || g_hash_table_contains(parallel->done, call))
        return;
    bool is_call = argument_index(with_casts(exit)) != NONE && call->symbol;
    if (is_call && is_untyped(call->type) &&
        target_is_pointed_at(split->target, with_casts(call)->type) &&
        destination_of(with_casts(call)))
        companion_demand(parallel, destination_of(with_casts(call)));
    else if (is_call && (calls(call, "memset bzero explicit_bzero memcpy memmove") ||
                         (fate == FATE_FREED && !is_untyped(call->type))))
        mirror_statement(parallel, call);
    else
        refuse(split->edits, exit,
               "whole objects may be %s through this untyped pointer, so a parallel array cannot "
               "be kept in step with it",
               fate & FATE_COPIED ? "moved" : "freed");
}

static void mirror_whole_objects(struct parallel *parallel) {
    const struct split *split = parallel->split;
    POINTERS(const struct node, node, split->program->nodes) {
        if (split->edits->refusal)
            return;
        if ((is_binary(node, "=") && target_is(split->target, node->type)) ||
            (node->kind == NODE_DELETE && is_carrier(split->target, node->last->type)))
            mirror_statement(parallel, node);
        else if (node->kind == NODE_CALL && node->symbol && !node->symbol->bodies &&
                 is_evaluated(node))
            mirror_library_call(parallel, node);
        else if (node->kind == NODE_CAST && node->last &&
                 target_is(split->target, pointee_of(node->type) ?: node->type) &&
                 derives_from(pointee_of(node->last->type) ?: node->last->type,
                              split->target->record->type))
            refuse(split->edits, node,
                   "%s is a base class, so its objects lie in arrays of another type",
                   split->target->name);
    }
    POINTERS(const struct node, exit, split->pins->exits) {
        if (!split->edits->refusal)
            mirror_exit(parallel, exit);
    }
}

static bool fills_cold_members(const struct split *split, const struct node *node) {
    return is_target_list(split->target, node) &&
           list_fills_other_part(split->target, split->arrangement, node);
}

/* The values in a list may have effects, and may be the only use of a variable. */
static void demand_filled(struct parallel *parallel, const struct node *list) {
    const struct node *top = list;
    while (top->parent && !destination_of(top) &&
           (is_expression(top->parent) && top->parent->kind != NODE_CALL) +
               (top->parent->kind == NODE_CALL && top->parent->symbol &&
                top->parent->symbol->is_constructor))
        top = top->parent;
    const struct symbol *filled = destination_of(top);
    if (filled && is_carrier(parallel->split->target, filled->type) && !is_binary(top->parent, "="))
        companion_demand(parallel, filled);
}

static void check_type(const struct split *split) {
    const struct target *target = split->target;
    CHILDREN(node, target->definition) {
        bool is_special = node->kind == NODE_FUNCTION &&
                          (node->symbol->is_constructor || *node->symbol->name == '~' ||
                           word_among(node->symbol->name, "operator="));
        int32_t member = node->kind == NODE_FIELD ? target_member(target, node->symbol) : NONE;
        if (is_special && !node->symbol->is_defaulted)
            refuse(split->edits, node, "%s has its own %s, which a parallel array would lack",
                   target->name,
                   node->symbol->is_constructor ? "constructor"
                   : *node->symbol->name == '~' ? "destructor"
                                                : "assignment");
        if (member != NONE && split->arrangement->parts[member] &&
            side_effect_of(split->program, node) == SIDE_EFFECT_VISIBLE)
            refuse(split->edits, node,
                   "initialising %s has an effect, which would happen at another time",
                   node->symbol->name);
    }
    if (target->record->arguments->len)
        refuse(split->edits, target->definition, "%s is a template", target->name);
}

static void rewrite_uses(struct parallel *parallel) {
    const struct split *split = parallel->split;
    find_home(parallel);
    POINTERS(const struct node, node, split->program->nodes) {
        if (split_part_of(split, node))
            redirect_access(parallel, node);
        else if (fills_cold_members(split, node))
            demand_filled(parallel, node);
    }
    mirror_whole_objects(parallel);
    POINTERS(const struct symbol, symbol, parallel->demanded) {
        if (!split->edits->refusal)
            companion_add(parallel, symbol);
    }
    POINTERS(const struct symbol, symbol, parallel->demanded) {
        companion_silence(parallel, symbol);
    }
    POINTERS(const struct node, node, split->program->nodes) {
        if (fills_cold_members(split, node) && !g_hash_table_contains(parallel->done, node))
            refuse(split->edits, node, "it is not known which array this object goes into");
    }
}

void split_into_arrays(const struct split *split) {
    g_autoptr(GPtrArray) demanded = g_ptr_array_new();
    g_autoptr(GHashTable) companions = g_hash_table_new(NULL, NULL),
                          done = g_hash_table_new(NULL, NULL), read = g_hash_table_new(NULL, NULL);
    bool is_used = false;
    POINTERS(const struct node, node, split->program->nodes) {
        if (is_target_binding(split->target, node))
            refuse(split->edits, node, "this binding takes a whole %s apart", split->target->name);
        is_used |= split_part_of(split, node) || fills_cold_members(split, node);
    }
    check_type(split);
    body_write(split->body, split->arrangement, NULL, split->edits);
    split_define_parts(split, false);
    lists_reorder(split->target, split->arrangement, split->edits);
    if (is_used)
        rewrite_uses(&(struct parallel){split, demanded, companions, done, read, NULL, NULL});
    else
        g_ptr_array_add(split->edits->notes,
                        (void *)phrase("no code in this build uses the members that leave %s, so "
                                       "no array is made for them",
                                       split->target->name));
}
