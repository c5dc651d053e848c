#include "rewrite/clang/access/loops.h"

#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/tree/query.h"
#include "rewrite/clang/uses/effects.h"

/* A container that the scope may resize. */
static bool is_changed_by_method(const struct node *scope, const struct symbol *symbol) {
    USES(use, symbol) {
        const struct node *call = dressed(use)->parent;
        if (lies_within(use, scope) && call->kind == NODE_CALL && call->first == dressed(use) &&
            call->symbol && !call->symbol->is_const &&
            !calls(call, "operator[] at data begin end front back"))
            return true;
    }
    return false;
}

bool is_invariant(const struct program *program, const struct node *top, const struct node *scope) {
    DESCENDANTS(node, top) {
        const struct symbol *symbol =
            node->kind == NODE_NAME || node->kind == NODE_MEMBER ? named_by(node) : NULL;
        if (symbol && !symbol->is_const &&
            (may_assign(scope, symbol) || is_changed_by_method(scope, symbol) ||
             (symbol->declarations && lies_within(symbol->declarations, scope))))
            return false;
    }
    return side_effect_of(program, top) == SIDE_EFFECT_NONE;
}

bool loop_is_counted(const struct program *program, const struct node *loop,
                     struct counted_loop *counted) {
    const struct node *step = loop->kind == NODE_FOR ? sibling_before(loop->last) : NULL;
    const struct node *test = step ? sibling_before(step) : NULL,
                      *start = test ? sibling_before(test) : NULL;
    *counted = (struct counted_loop){.step = 1};
    if (!test || !is_binary(test = bare(test), "< !=") ||
        !(counted->counter = named_by(test->first)) || !is_local(counted->counter) ||
        counted->counter->type->shape != SHAPE_INTEGER ||
        named_by(step->first) != counted->counter ||
        !(is_unary(step, "++ x++") || (is_binary(step, "+=") && is_binary(test, "<") &&
                                       value_of(step->last, &counted->step) && counted->step > 0)))
        return false;
    counted->bound = test->last;
    DESCENDANTS(node, start) {
        counted->start = destination_of(node) == counted->counter ? node : counted->start;
    }
    USES(use, counted->counter) {
        if (is_unary(dressed(use)->parent, "&"))
            return false;
    }
    return !may_assign(loop->last, counted->counter) &&
           is_invariant(program, counted->bound, loop->last);
}
