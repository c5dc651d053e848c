/* libclang does not tell which operator an expression has, so it is read from the tokens. */
#include "rewrite/clang/tree/reader.h"

#define BINARY "+ - * / % << >> < > <= >= == != & | ^ && || <=> .* ->* ="
#define COMPOUND "+= -= *= /= %= <<= >>= &= |= ^="

static const char *operator_at(struct spot spot, const char *choices) {
    if (!spot.source || !token_among(spot.source->tokens, spot.index, choices))
        return NULL;
    g_autofree char *text = token_text(spot.source->tokens, spot.index);
    return g_intern_string(text);
}

static bool follows_first_child(const struct node *node) {
    return node->kind == NODE_BINARY || node->kind == NODE_INDEX || node->kind == NODE_CHOICE ||
           (node->kind == NODE_CAST && node->is_implicit) ||
           (node->kind == NODE_UNARY && word_among(node->op, "x++ x--")) ||
           ((node->kind == NODE_MEMBER || node->kind == NODE_CALL) &&
            (!node->first->is_implicit || node->first->kind == NODE_CAST));
}

static struct spot first_spot(const struct node *node) {
    while (node->first && follows_first_child(node))
        node = node->first;
    return node->spot;
}

/* The last token, where the expression's kind tells it. */
static struct spot last_spot(const struct node *node) {
    while (node->last && (node->kind == NODE_BINARY || node->kind == NODE_CAST))
        node = node->last;
    struct spot spot = node->spot;
    if (node->kind == NODE_PARENTHESES && spot.source)
        spot.index = token_at(spot.source->tokens, spot.index)->partner;
    else if (node->kind != NODE_NAME && node->kind != NODE_MEMBER && node->kind != NODE_CONSTANT)
        spot.source = NULL;
    return spot;
}

static bool is_object(const struct node *node) {
    while (node->kind == NODE_PARENTHESES && !node->is_read)
        node = node->first;
    bool is_variable =
        node->kind == NODE_NAME && node->symbol && node->symbol->kind <= SYMBOL_FIELD;
    return !node->is_read &&
           (is_variable || node->kind == NODE_MEMBER || node->kind == NODE_INDEX ||
            (node->kind == NODE_UNARY && word_among(node->op, "*")));
}

/* Whether the comma lies right within the parentheses of a macro's use. */
static bool parts_arguments(struct spot comma) {
    const struct tokens *tokens = comma.source->tokens;
    int32_t at = comma.index;
    for (; at >= 0 && !token_among(tokens, at, "( [ { ;"); at--)
        if (token_at(tokens, at)->partner != NONE)
            at = token_at(tokens, at)->partner;
    return token_is(tokens, at, "(") && token_is_word(tokens, at - 1) &&
           !token_among(tokens, at - 1, "for if while switch return else");
}

static const char *binary_operator(const struct node *node) {
    const struct node *left = node->first, *right = node->last;
    const char *choices = node->op ? COMPOUND : BINARY, *found = NULL;
    if (right->span.source && right->span.source == left->span.source &&
        left->span.end <= right->span.start) {
        struct spot before = {right->span.source,
                              tokens_from(right->span.source->tokens, right->span.start) - 1};
        bool is_comma = operator_at(before, ",") && !parts_arguments(before);
        if ((found = operator_at(before, is_comma ? "," : choices)))
            return found;
    }
    struct spot before = first_spot(right), after = last_spot(left);
    before.index--;
    after.index++;
    if ((found = operator_at(before, choices)) || (found = operator_at(after, choices)))
        return found;
    if (node->op)
        return node->op;
    return node->type == left->type && is_object(left) ? "=" : NULL;
}

static const char *unary_operator(const struct node *node) {
    struct spot inner = first_spot(node->first);
    bool is_postfix = node->span.start == node->first->span.start &&
                      (!operator_at(node->spot, "* & - + ! ~ ++ -- __extension__") ||
                       (inner.source == node->spot.source && inner.index == node->spot.index));
    if (!is_postfix)
        return operator_at(node->spot, "* & - + ! ~ ++ -- __extension__");
    struct spot after = last_spot(node->first), last = {node->span.source, 0};
    after.index++;
    if (last.source)
        last.index = tokens_from(last.source->tokens, node->span.end) - 1;
    return operator_at(last, "--") || operator_at(after, "--") ? "x--" : "x++";
}

void node_find_operator(struct node *node) {
    if (node->first)
        node->op = node->kind == NODE_BINARY ? binary_operator(node) : unary_operator(node);
}
