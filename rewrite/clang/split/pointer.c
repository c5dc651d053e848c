/* A copy of the struct alone is a view of the original's cold members. So an object that is to be
 * one of its own is cloned, and an assignment copies both halves. A struct that holds objects has
 * their cold members within it, so a copy of it needs only its pointers set again. */
#include "rewrite/clang/split/pointer.h"

#include "rewrite/clang/edits/listing.h"
#include "rewrite/clang/uses/effects.h"

void clone_value(struct pointing *pointing, const struct node *value, const char *room) {
    enum node_kind kind = bare(value)->kind;
    bool has_own = kind == NODE_LIST || kind == NODE_LITERAL || kind == NODE_CALL;
    if (value->kind != NODE_DESIGNATOR && (room != pointing->room || !has_own))
        edit_node(pointing->edits, value, "%s(%s, %s)", use_helper(pointing, CLONE),
                  quote(value->span), room);
}

static void fill_list(struct pointing *pointing, const struct node *list) {
    const struct split *split = pointing->split;
    if (list->is_implicit && list_is_all_zero(list))
        return;
    const char *cold =
        list_of_part(split->target, split->arrangement, list, 1, NULL, NULL, pointing->edits);
    list_replace(split->target, list,
                 list_of_part(split->target, split->arrangement, list, 0, pointing->member,
                              phrase("&(%s)%s", pointing->cold, cold), pointing->edits),
                 pointing->edits);
}

/* A function that returns an object is given the room for its cold members. */
static void add_result_room(struct pointing *pointing, const struct node *function) {
    const struct tokens *tokens = function->spot.source ? function->spot.source->tokens : NULL;
    int32_t open = function->spot.index + 1,
            close = tokens ? token_at(tokens, open)->partner : NONE;
    const char *name = new_name(pointing->split->program, "result", pointing->member);
    if (close == NONE || is_address_taken(function->symbol) || token_is(tokens, close - 1, "...")) {
        refuse(pointing->edits, function, "%s returns a whole %s, and its parameters are fixed",
               function->symbol->name, pointing->split->target->name);
        return;
    }
    bool is_empty = !parameter_of(function, 0);
    edit(pointing->edits, span_of_tokens(function->spot.source, is_empty ? open + 1 : close, close),
         "%s%s *%s)", is_empty ? "" : ", ", pointing->cold, name);
    DESCENDANTS(node, function) {
        if (node->kind == NODE_RETURN && node->last)
            clone_value(pointing, node->last, name);
    }
}

static void pass_values(struct pointing *pointing, const struct node *call) {
    const struct target *target = pointing->split->target;
    for (const struct node *value = call->first->next; value; value = value->next)
        if (target_is(target, value->type))
            clone_value(pointing, value, pointing->room);
    const struct node *user = dressed(call)->parent;
    if (target_lies_in(target, call->type) && !target_is(target, call->type) && user &&
        ((user->kind == NODE_MEMBER && target_lies_in(target, user->type)) ||
         user->kind == NODE_LIST || user->kind == NODE_DESIGNATED))
        refuse(pointing->edits, call,
               "this result holds %s, and is used before it could be pointed at its cold members",
               target->name);
    if (!target_is(target, call->type))
        return;
    int32_t close = call->symbol && call->spot.source
                        ? token_at(call->spot.source->tokens, call->spot.index + 1)->partner
                        : NONE;
    if (close == NONE)
        refuse(pointing->edits, call, "this call returns a whole %s, and its parameters are fixed",
               target->name);
    else
        edit(pointing->edits, span_of_tokens(call->spot.source, close, close), "%s%s)",
             argument(call, 0) ? ", " : "", pointing->room);
}

static void assign(struct pointing *pointing, const struct node *node) {
    struct edits *edits = pointing->edits;
    const char *to = is_unary(node->first, "*") ? quote_node(edits, node->first->first)
                                                : phrase("&%s", quote_operand(edits, node->first));
    if (target_is(pointing->split->target, node->type))
        edit_node(edits, node, "%s(%s, %s)", use_helper(pointing, ASSIGN), to,
                  quote_node(edits, node->last));
    else if (is_discarded(node) &&
             side_effect_of(pointing->split->program, node->first) == SIDE_EFFECT_NONE &&
             side_effect_of(pointing->split->program, node->last) == SIDE_EFFECT_NONE)
        edit_node(edits, node, "%s, %s", quote(node->span),
                  link_holders(pointing, node->type, to, "1", false));
    else
        edit_node(edits, node, "*%s",
                  link_holders(pointing, node->type,
                               phrase("memmove(%s, (%s[]){%s}, sizeof(%s))", to, node->type->name,
                                      quote_node(edits, node->last), node->type->name),
                               "1", false));
}

static void point_literal(struct pointing *pointing, const struct node *literal) {
    if (literal->type->shape == SHAPE_ARRAY || !function_of(literal))
        refuse(pointing->edits, literal,
               "this literal holds %s, whose cold members would have no place",
               pointing->split->target->name);
    else
        edit_node(
            pointing->edits, literal, "(*%s)",
            link_holders(pointing, literal->type, phrase("&%s", quote(literal->span)), "1", true));
}

static void rewrite_node(struct pointing *pointing, const struct node *node) {
    const struct split *split = pointing->split;
    const struct target *target = split->target;
    bool is_whole = target_is(target, node->type), holds = target_lies_in(target, node->type);
    if (split_part_of(split, node))
        edit(pointing->edits, span_of_spot(node->spot), "%s->%s", pointing->member,
             quote(span_of_spot(node->spot)));
    else if (is_target_list(target, node))
        fill_list(pointing, node);
    else if (node->kind == NODE_VARIABLE && holds)
        point_variable(pointing, node);
    else if (node->kind == NODE_FUNCTION && node->type->inner &&
             target_is(target, node->type->inner))
        add_result_room(pointing, node);
    else if (node->kind == NODE_CALL)
        pass_values(pointing, node);
    else if (holds && is_binary(node, "="))
        assign(pointing, node);
    else if (holds && !is_whole && node->kind == NODE_LITERAL)
        point_literal(pointing, node);
    else if (holds && (node->kind == NODE_STATEMENTS || node->kind == NODE_EXPRESSION))
        refuse(pointing->edits, node, "this makes a %s whose cold members would have no place",
               target->name);
    if (is_whole && is_expression(node) && node->parent &&
        (node->parent->kind == NODE_LIST || node->parent->kind == NODE_DESIGNATED))
        clone_value(pointing, node, pointing->room);
}

static const char *obstacle_of(const struct split *split) {
    const struct file *source = split->body->source;
    return source->in_cxx   ? "used by both C and C++"
           : source->in_c89 ? "compiled as C89"
           : split->target->record->align > (int64_t)sizeof(void *)
               ? "aligned to more than a pointer"
           : split->target->definition->parent ? "defined within a function or a struct"
                                               : NULL;
}

void split_behind_pointer(const struct split *split) {
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) linked = g_ptr_array_new();
    const char *cold = split_type_name(split, 1), *member = split_member_name(split);
    struct pointing pointing = {split, split->edits, member, cold, phrase("&(%s){0}", cold),
                                0,     linked,       done};
    if (obstacle_of(split))
        refuse(split->edits, split->target->definition,
               "%s is %s, so its objects cannot point at their cold members", split->target->name,
               obstacle_of(split));
    body_write(
        split->body, split->arrangement,
        phrase("%s%s *%s;", g_str_has_prefix(cold, "struct ") ? "" : "struct ", cold, member),
        split->edits);
    split_define_parts(split, true);
    POINTERS(const struct node, node, split->program->nodes) {
        if (is_evaluated(node) || split_part_of(split, node))
            rewrite_node(&pointing, node);
    }
    point_blocks(&pointing);
    define_helpers(&pointing);
}
