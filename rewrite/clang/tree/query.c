#include "rewrite/clang/tree/query.h"

#include "rewrite/files/sources.h"

static bool is_wrapper(const struct node *node, bool any_cast) {
    return node && node->last &&
           (node->kind == NODE_PARENTHESES ||
            (node->kind == NODE_CAST && (any_cast || node->is_implicit)));
}

const struct node *bare(const struct node *node) {
    while (is_wrapper(node, false))
        node = node->last;
    return node;
}

const struct node *uncast(const struct node *node) {
    while (is_wrapper(node, true))
        node = node->last;
    return node;
}

const struct node *dressed(const struct node *node) {
    while (is_wrapper(node->parent, false))
        node = node->parent;
    return node;
}

const struct node *with_casts(const struct node *node) {
    while (is_wrapper(node->parent, true) && node->parent->last == node)
        node = node->parent;
    return node;
}

const struct node *sibling_before(const struct node *node) {
    CHILDREN(child, node->parent) {
        if (child->next == node)
            return child;
    }
    return NULL;
}

const struct node *other_operand(const struct node *node) {
    return node->parent->first == node ? node->parent->last : node->parent->first;
}

const struct node *enclosing(const struct node *node, enum node_kind kind) {
    do
        node = node->parent;
    while (node && node->kind != kind);
    return node;
}

const struct node *function_of(const struct node *node) {
    do
        node = node->parent;
    while (node && node->kind != NODE_FUNCTION && node->kind != NODE_LAMBDA);
    return node;
}

bool lies_within(const struct node *node, const struct node *ancestor) {
    while (node && node != ancestor)
        node = node->parent;
    return node != NULL;
}

bool is_conditional(const struct node *node) {
    for (; node->parent; node = node->parent) {
        const struct node *parent = node->parent;
        if (node != parent->first && (parent->kind == NODE_BRANCH || parent->kind == NODE_CHOICE ||
                                      is_binary(parent, "&& ||")))
            return true;
    }
    return false;
}

bool is_modified(const struct node *node) {
    node = dressed(node);
    return is_unary(node->parent, STEPS) ||
           (is_binary(node->parent, ASSIGNMENTS) && node->parent->first == node);
}

bool is_evaluated(const struct node *node) {
    return !enclosing(node, NODE_SIZEOF);
}

bool mentions(const struct node *node, const struct symbol *symbol) {
    DESCENDANTS(inner, node) {
        if (inner->symbol == symbol)
            return true;
    }
    return false;
}

const struct symbol *named_by(const struct node *node) {
    node = uncast(node);
    bool names = node && (node->kind == NODE_NAME || node->kind == NODE_MEMBER) && node->symbol;
    return names && node->symbol->kind <= SYMBOL_FIELD ? node->symbol : NULL;
}

bool is_local(const struct symbol *symbol) {
    return symbol && symbol->kind <= SYMBOL_PARAMETER && !symbol->is_static;
}

const struct node *initialiser_of(const struct node *variable) {
    return variable->last && variable->last->is_initialiser ? variable->last : NULL;
}

const struct node *parameter_of(const struct node *function, int32_t index) {
    CHILDREN(child, function) {
        if (child->kind == NODE_VARIABLE && child->symbol->kind == SYMBOL_PARAMETER && !index--)
            return child;
    }
    return NULL;
}

const struct node *argument(const struct node *call, int32_t index) {
    const struct node *node = call->first;
    for (int32_t i = 0; node && i <= index; i++)
        node = node->next;
    return index < 0 ? NULL : node;
}

int32_t argument_index(const struct node *node) {
    if (!node->parent || node->parent->kind != NODE_CALL)
        return NONE;
    int32_t index = NONE;
    for (const struct node *at = node->parent->first; at != node; at = at->next)
        index++;
    return index;
}

bool calls(const struct node *node, const char *names) {
    if (!node || node->kind != NODE_CALL || !node->symbol || node->symbol->bodies)
        return false;
    const char *name = node->symbol->name;
    return word_among(g_str_has_prefix(name, "__builtin_") ? name + strlen("__builtin_") : name,
                      names);
}

static bool fold(const char *op, int64_t a, int64_t b, int64_t *value) {
    if (word_among(op, "+ - *"))
        return !(*op == '+'   ? __builtin_add_overflow(a, b, value)
                 : *op == '-' ? __builtin_sub_overflow(a, b, value)
                              : __builtin_mul_overflow(a, b, value));
    if (word_among(op, "/ %") && b > 0)
        *value = *op == '/' ? a / b : a % b;
    else if (word_among(op, "& |"))
        *value = *op == '&' ? a & b : a | b;
    else if (word_among(op, "<< >>") && a >= 0 && b >= 0 && b < 63)
        *value = *op == '<' ? (int64_t)((uint64_t)a << b) : a >> b;
    else
        return false;
    return true;
}

bool value_of(const struct node *node, int64_t *value) {
    node = uncast(node);
    int64_t a, b;
    if (!node)
        return false;
    if (node->kind == NODE_BINARY)
        return value_of(node->first, &a) && value_of(node->last, &b) && fold(node->op, a, b, value);
    if (is_unary(node, "- ~"))
        return value_of(node->first, &a) && fold("-", *node->op == '-' ? 0 : -1, a, value);
    bool is_named = node->kind == NODE_NAME && node->symbol && node->symbol->is_constant;
    *value = is_named ? node->symbol->value : node->value;
    return is_named || node->has_value;
}

bool is_zero(const struct node *node) {
    int64_t value;
    node = uncast(node);
    return value_of(node, &value) ? value == 0
                                  : node->kind == NODE_CONSTANT && node->type->shape == SHAPE_OTHER;
}

const struct ctype *element_of(const struct ctype *type) {
    while (type && type->shape == SHAPE_ARRAY)
        type = type->inner;
    return type;
}

const struct ctype *pointee_of(const struct ctype *type) {
    return type->shape == SHAPE_POINTER || type->shape == SHAPE_REFERENCE ? type->inner : NULL;
}

bool is_untyped(const struct ctype *type) {
    return type->shape == SHAPE_POINTER &&
           (type->inner->shape == SHAPE_VOID || type->inner->shape == SHAPE_BYTE);
}

bool is_std(const struct ctype *type, const char *names) {
    return type && type->record && type->record->is_std && word_among(type->record->name, names);
}

bool derives_from(const struct ctype *type, const struct ctype *base) {
    POINTERS(const struct ctype, own, type->record ? type->record->bases : NULL) {
        /* A template's base may be any type, and may be an instance of the template itself. */
        if (own == base || own->shape == SHAPE_DEPENDENT ||
            (own != type && derives_from(own, base)))
            return true;
    }
    return false;
}

const struct node *definition_of(const struct program *program, const struct composite *record) {
    POINTERS(const struct node, node, program->definitions) {
        if (spots_equal(node->spot, record->defined) &&
            (!node->type->record || node->type == record->type))
            return node;
    }
    return NULL;
}

int32_t first_token(const struct node *node) {
    return tokens_from(node->span.source->tokens, node->span.start);
}

int32_t last_token(const struct node *node) {
    return tokens_from(node->span.source->tokens, node->span.end) - 1;
}

static bool is_balanced(const struct node *node) {
    const struct tokens *tokens = node->span.source->tokens;
    int32_t at = first_token(node), last = last_token(node);
    for (; at <= last; at = tokens_skip(tokens, at))
        if (token_among(tokens, at, ") ] }") ||
            (token_is(tokens, at, ",") && node->kind == NODE_BINARY && !is_binary(node, ",") &&
             !node->span.source->in_cxx))
            return false;
    return at == last + 1;
}

static bool ends_in_macro(const struct node *node) {
    while (node->last && node->last->span.end == node->span.end &&
           node->last->span.start < node->span.end)
        node = node->last;
    return node->starts_in_macro;
}

static bool overlap(struct span a, struct span b) {
    return a.source == b.source && a.start < b.end && b.start < a.end;
}

bool is_written_out(const struct node *node) {
    struct span span = node->span;
    if (!span.source || span.start == span.end || !is_balanced(node))
        return false;
    if (!node->starts_in_macro && !ends_in_macro(node))
        return true;
    while (node->parent && node->parent->is_implicit && node->parent->kind == NODE_CAST)
        node = node->parent;
    const struct node *parent = node->parent;
    if (!parent)
        return true;
    if (parent->span.start == span.start && parent->span.end == span.end)
        return false;
    CHILDREN(sibling, parent) {
        bool surrounds = sibling->span.start < span.start && sibling->span.end > span.end;
        if (sibling != node && overlap(sibling->span, span) && !surrounds)
            return false;
    }
    return true;
}

bool spots_equal(struct spot a, struct spot b) {
    return a.source && a.source == b.source && a.index == b.index;
}

struct span span_of_tokens(struct file *source, int32_t first, int32_t last) {
    return (struct span){source, token_at(source->tokens, first)->start,
                         token_at(source->tokens, last)->end};
}

struct span span_of_spot(struct spot spot) {
    return spot.source ? span_of_tokens(spot.source, spot.index, spot.index) : (struct span){0};
}

/* Whether a line break that no backslash or comment hides lies before the token. */
static bool starts_logical_line(const struct tokens *tokens, int32_t index) {
    bool in_comment = false;
    for (uint32_t at = token_at(tokens, index - 1)->end; at < token_at(tokens, index)->start;
         at++) {
        const char *text = tokens->text + at;
        if (text[0] == '\\')
            at += text[1] == '\r' ? 2 : 1;
        else if (!in_comment && (text[0] == '\n' || (text[0] == '/' && text[1] == '/')))
            return true;
        else if (text[0] == (in_comment ? '*' : '/') && text[1] == (in_comment ? '/' : '*'))
            in_comment = !in_comment, at++;
    }
    return index == 0 || index >= tokens->count;
}

int32_t directive_end(const struct tokens *tokens, int32_t index) {
    if (!token_is(tokens, index, "#") || !starts_logical_line(tokens, index))
        return NONE;
    while (!starts_logical_line(tokens, index + 1))
        index++;
    return index;
}

const char *place_of_span(const struct program *program, struct span span) {
    if (!span.source)
        return "code that the compiler generates";
    const struct tokens *tokens = span.source->tokens;
    return phrase("%s:%u", source_relative(span.source->path, program->root),
                  token_at(tokens, MIN(tokens_from(tokens, span.start), tokens->count - 1))->line);
}

const char *place_of(const struct program *program, const struct node *node) {
    while (!node->span.source && node->parent)
        node = node->parent;
    return place_of_span(program, node->span);
}

const char *reason_at(const struct program *program, const struct node *node, const char *format,
                      ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return phrase("%s: %s", place_of(program, node), text);
}
