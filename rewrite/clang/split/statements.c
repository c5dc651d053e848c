/* Puts the mirror of a statement beside it. */
#include "rewrite/clang/edits/alignment.h"
#include "rewrite/clang/split/parallel.h"
#include "rewrite/clang/uses/effects.h"

static bool lies_in_part(const struct split *split, const struct node *node, const struct node *top,
                         bool cold) {
    for (; node != top; node = node->parent) {
        if (!is_target_list(split->target, node->parent))
            continue;
        g_autoptr(GArray) elements = list_elements(node->parent);
        int32_t member = NONE;
        ARRAY_EACH(const struct element, element, elements) {
            member = element->node->span.start <= node->span.start
                         ? target_member(split->target, element->field)
                         : member;
        }
        return member != NONE && (split->arrangement->parts[member] != 0) == cold;
    }
    return true;
}

/* Whether the hot, or the cold, half of the statement reads members of the other half. */
static bool reads_other_half(const struct split *split, const struct node *statement, bool cold) {
    DESCENDANTS(node, statement) {
        bool is_member =
            node->kind == NODE_MEMBER && target_member(split->target, node->symbol) != NONE;
        bool may_read = node->kind == NODE_CALL && node != statement && node->symbol &&
                        node->symbol->bodies &&
                        target_is_reachable(split->target, node->symbol->type);
        if (((is_member && (split_part_of(split, node) != 0) != cold) || may_read) &&
            is_evaluated(node) && lies_in_part(split, node, statement, cold))
            return true;
    }
    return false;
}

static bool has_effect_in_cold_list(const struct split *split, const struct node *statement) {
    DESCENDANTS(node, statement) {
        if (node->parent && is_target_list(split->target, node->parent) &&
            lies_in_part(split, node, statement, true) &&
            side_effect_of(split->program, node) == SIDE_EFFECT_VISIBLE)
            return true;
    }
    return false;
}

static bool catches_exceptions(const struct program *program) {
    POINTERS(const struct file, source, program->sources) {
        for (int32_t at = 0; source->in_cxx && !source->is_system && at < source->tokens->count;
             at++)
            if (token_is(source->tokens, at, "catch"))
                return true;
    }
    return false;
}

/* Other than for want of memory. */
static bool half_may_throw(const struct split *split, const struct node *statement, bool cold) {
    DESCENDANTS(node, statement) {
        if (node != statement && (node->kind == NODE_CALL || node->kind == NODE_JUMP) &&
            lies_in_part(split, node, statement, cold) &&
            (calls(node, "at value substr") ||
             side_effect_of(split->program, node) == SIDE_EFFECT_VISIBLE))
            return catches_exceptions(split->program);
    }
    return false;
}

/* The half that runs second must not see what the first has changed. A vector's size and
 * iterators change, and a freed array is no longer there to be indexed by. */
static enum timing timing_of(const struct split *split, const struct node *node) {
    bool releases =
        node->kind == NODE_DELETE || (node->kind == NODE_CALL && !calls(node, "operator= swap"));
    if (half_may_throw(split, node, true))
        refuse(split->edits, node, "an exception here would leave parallel arrays out of step");
    if (!releases && !reads_other_half(split, node, true))
        return AFTER;
    if (!reads_other_half(split, node, false) && !has_effect_in_cold_list(split, node) &&
        !half_may_throw(split, node, false))
        return BEFORE;
    bool only_appends = calls(node, "push_back emplace_back") &&
                        bare(node->last)->kind != NODE_NAME &&
                        !mentions(node->last, named_by(node->first));
    if (!only_appends || reads_other_half(split, node, true))
        refuse(split->edits, node,
               "this statement may read what it changes, so it cannot be done in two halves");
    return AFTER;
}

static const char *mirror_effect(const struct mirror *mirror, const struct node *node) {
    struct edits *edits = mirror->parallel->split->edits;
    const struct tokens *tokens = node->span.source->tokens;
    const struct node *object = node->first;
    if (node->kind == NODE_UNARY)
        return phrase(*node->op == 'x' ? "%1$s%2$s" : "%2$s%1$s", mirror_value(mirror, object),
                      node->op + (*node->op == 'x'));
    if (node->kind == NODE_BINARY && !is_binary(node, "="))
        return phrase("%s %s %s", mirror_value(mirror, object), node->op,
                      mirror_again(mirror, node->last));
    if (node->kind == NODE_BINARY || calls(node, "operator="))
        return phrase("%s = %s", mirror_value(mirror, object), mirror_value(mirror, node->last));
    if (node->kind == NODE_DELETE)
        return phrase("delete%s %s", token_is(tokens, node->spot.index + 1, "[") ? "[]" : "",
                      mirror_value(mirror, node->last));
    if (node->starts_in_macro)
        refuse(edits, node, "the code to change lies in a macro");
    if (object->kind == NODE_OTHER)
        return phrase("%s(%s)", quote(callee_span(node)), mirror_arguments(mirror, node));
    return phrase("%s%s%s(%s)", mirror_value(mirror, object), pointee_of(object->type) ? "->" : ".",
                  node->symbol->name, mirror_arguments(mirror, node));
}

static const struct node *whole_statement(const struct node *node) {
    while (node->parent &&
           (node->parent->kind == NODE_PARENTHESES ||
            (node->parent->kind == NODE_CAST &&
             (node->parent->is_implicit || node->parent->type->shape == SHAPE_VOID))))
        node = node->parent;
    return node;
}

void mirror_statement(struct parallel *parallel, const struct node *node) {
    const struct split *split = parallel->split;
    const struct node *whole = whole_statement(node);
    if (!g_hash_table_add(parallel->done, (void *)node) || !is_evaluated(node))
        return;
    if (!is_written_out(whole) || !is_discarded(whole)) {
        refuse(split->edits, node, "%s, so a parallel array cannot be kept in step with it",
               is_written_out(whole) ? "the value of this is used" : "a macro does this");
        return;
    }
    const struct tokens *tokens = whole->span.source->tokens;
    struct mirror mirror = {parallel, 0, timing_of(split, node), node};
    bool ends = token_is(tokens, last_token(whole) + 1, ";") && !is_binary(whole->parent, ",") &&
                !(whole->parent->kind == NODE_FOR && whole != whole->parent->last);
    bool needs_braces =
        ends && whole->parent->kind != NODE_BLOCK &&
        !(whole->parent->kind == NODE_CASE && whole->parent->parent->kind != NODE_BRANCH);
    struct span span =
        ends ? span_of_tokens(whole->span.source, first_token(whole), last_token(whole) + 1)
             : whole->span;
    const char *gap = !ends                                              ? ", "
                      : needs_braces || !starts_line(tokens, span.start) ? " "
                                                                         : separator_after(span),
               *text = quote(span);
    for (mirror.part = 1; mirror.part < split->arrangement->part_count; mirror.part++) {
        const char *own = phrase("%s%s", mirror_effect(&mirror, node), ends ? ";" : "");
        if (mirror.timing == AFTER && ends && !needs_braces && *gap == '\n')
            add_after(split->edits, whole, own);
        else
            text = mirror.timing == AFTER ? phrase("%s%s%s", text, gap, own)
                                          : phrase("%s%s%s", own, gap, text);
    }
    edit(split->edits, span, needs_braces ? "{ %s }" : "%s", text);
}
