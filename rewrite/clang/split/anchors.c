#include "rewrite/clang/split/parallel.h"
#include "rewrite/clang/uses/effects.h"

#define WITHIN_RANGE                                                                               \
    "find find_if find_if_not min_element max_element lower_bound upper_bound next prev addressof"
#define WITHIN_OBJECT                                                                              \
    "operator[] at front back data begin end cbegin cend operator* operator-> operator+ "          \
    "operator- "                                                                                   \
    "operator++ operator--"

bool is_vector_of_target(const struct target *target, const struct ctype *type) {
    return is_std(type, "vector") && type->record->arguments->len == 2 &&
           target_is(target, type->record->arguments->pdata[0]) &&
           is_std(type->record->arguments->pdata[1], "allocator");
}

bool is_carrier(const struct target *target, const struct ctype *type) {
    type = pointee_of(type) ?: type;
    return target_is(target, element_of(type)) || is_vector_of_target(target, type) ||
           (is_std(type, "__normal_iterator") &&
            target_is(target, pointee_of(type->record->arguments->pdata[0])));
}

const struct node *root_of(const struct split *split, const struct node *node) {
    for (;;) {
        node = bare(node);
        bool is_copy = node->kind == NODE_CALL && node->symbol && node->symbol->is_constructor &&
                       is_std(node->type, "__normal_iterator");
        if (named_by(node) && node->kind != NODE_CAST)
            return target_is(split->target, named_by(node)->type) ? NULL : node;
        if (node->kind == NODE_INDEX && node->type->shape == SHAPE_ARRAY)
            return NULL;
        if ((is_copy || calls(node, WITHIN_RANGE)) && argument(node, 0))
            node = argument(node, 0);
        else if (node->kind == NODE_INDEX || is_binary(node, "+ -"))
            node = pointee_of(node->first->type) ? node->first : node->last;
        else if (is_unary(node, "& * " STEPS) ||
                 (calls(node, WITHIN_OBJECT) && node->first->kind != NODE_OTHER))
            node = node->first;
        else
            return NULL;
    }
}

static bool is_same_path(const struct node *a, const struct node *b) {
    a = bare(a);
    b = bare(b);
    return a->kind == b->kind && a->symbol == b->symbol &&
           (a->kind == NODE_NAME || a->kind == NODE_THIS ||
            (a->kind == NODE_MEMBER && is_same_path(a->first, b->first)));
}

static bool is_exchanged(const struct node *scope, const struct symbol *vector) {
    USES(use, vector) {
        if (calls(dressed(use)->parent, "swap move operator=") &&
            (!is_local(vector) || lies_within(use, scope)))
            return true;
    }
    return false;
}

static bool is_hidden(const struct node *function, const struct symbol *symbol) {
    DESCENDANTS(node, function) {
        if (node->kind == NODE_VARIABLE && node->symbol != symbol &&
            node->symbol->name == symbol->name)
            return true;
    }
    return false;
}

/* Whether the path means the same array from the declaration to the end of its scope. */
static bool is_stable(const struct node *path, const struct node *declaration) {
    const struct node *statement =
        declaration->parent->kind == NODE_DECLARATIONS ? declaration->parent : declaration;
    for (path = bare(path); path->kind != NODE_THIS; path = bare(path->first)) {
        const struct symbol *symbol = path->symbol;
        if ((path->kind != NODE_NAME && path->kind != NODE_MEMBER) || !symbol ||
            ((path->kind == NODE_NAME || bare(path->first)->kind == NODE_THIS) &&
             is_hidden(function_of(declaration), symbol)))
            return false;
        for (const struct node *scope = statement; scope; scope = scope->next)
            if ((symbol->type->shape == SHAPE_POINTER && may_assign(scope, symbol)) ||
                is_exchanged(scope, symbol))
                return false;
        if (path->kind == NODE_NAME)
            break;
    }
    return true;
}

/* A lambda may have copies of it or of its array, unless it takes all by reference. */
static bool may_be_copy(const struct node *use, const struct node *declaration) {
    for (const struct node *lambda = function_of(use); lambda && lambda != function_of(declaration);
         lambda = function_of(lambda))
        if (!lambda->spot.source ||
            !token_is(lambda->spot.source->tokens, lambda->spot.index + 1, "&") ||
            !token_is(lambda->spot.source->tokens, lambda->spot.index + 2, "]"))
            return true;
    return false;
}

static const struct node *find_anchor(const struct split *split, const struct symbol *local,
                                      int depth) {
    enum { DEPTH_MAX = 4 };
    const struct node *declaration = local->declarations, *anchor = NULL;
    bool leads_to_object = target_is(split->target, pointee_of(local->type)) ||
                           is_std(local->type, "__normal_iterator");
    if (local->kind != SYMBOL_VARIABLE || !is_local(local) || !declaration || !leads_to_object ||
        depth > DEPTH_MAX)
        return NULL;
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    if (declaration->parent->kind == NODE_RANGE_FOR)
        g_ptr_array_add(values, declaration->next);
    else if (stores_of(split->program, local))
        g_ptr_array_extend(values, (GPtrArray *)stores_of(split->program, local), NULL, NULL);
    USES(use, local) {
        const struct node *parent = dressed(use)->parent;
        if (may_be_copy(use, declaration))
            return NULL;
        if (local->type->shape != SHAPE_REFERENCE &&
            (is_unary(parent, "&") || calls(parent, "swap")))
            return NULL;
        if (local->type->record && calls(parent, "operator=") && parent->first == dressed(use))
            g_ptr_array_add(values, parent->last);
    }
    POINTERS(const struct node, value, values) {
        const struct node *root = is_zero(value) ? NULL : root_of(split, value);
        if (is_zero(value) || (root && root->symbol == local))
            continue;
        const struct node *deeper = root ? find_anchor(split, root->symbol, depth + 1) : NULL;
        root = deeper ?: root;
        if (!root || target_is(split->target, root->type) ||
            is_std(root->type, "__normal_iterator") || (anchor && !is_same_path(anchor, root)))
            return NULL;
        anchor = root;
    }
    return anchor && is_stable(anchor, declaration) && is_written_out(anchor) ? anchor : NULL;
}

const struct node *anchor_of(const struct split *split, const struct symbol *local) {
    return find_anchor(split, local, 0);
}
