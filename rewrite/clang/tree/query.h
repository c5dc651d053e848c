/* Small questions about the tree. */
#pragma once
#include "rewrite/clang/tree/tree.h"

#define ASSIGNMENTS "= += -= *= /= %= <<= >>= &= |= ^= ?="
#define STEPS "++ -- x++ x--"

static inline bool is_unary(const struct node *node, const char *operators) {
    return node && node->kind == NODE_UNARY && word_among(node->op, operators);
}

static inline bool is_binary(const struct node *node, const char *operators) {
    return node && node->kind == NODE_BINARY && word_among(node->op, operators);
}

static inline bool is_expression(const struct node *node) {
    return node && node->kind >= NODE_EXPRESSION;
}

/* Without parentheses and implicit casts; or without any cast. */
const struct node *bare(const struct node *node);
const struct node *uncast(const struct node *node);
/* With the parentheses and implicit casts around it; or with every cast. */
const struct node *dressed(const struct node *node);
const struct node *with_casts(const struct node *node);
const struct node *sibling_before(const struct node *node);
/* The other operand of its binary parent. */
const struct node *other_operand(const struct node *node);
const struct node *enclosing(const struct node *node, enum node_kind kind);
/* The innermost function or lambda around it, or NULL. */
const struct node *function_of(const struct node *node);
bool lies_within(const struct node *node, const struct node *ancestor);
/* Whether a condition within its function decides if it runs. */
bool is_conditional(const struct node *node);
/* Whether it is assigned to, or stepped. */
bool is_modified(const struct node *node);
bool is_evaluated(const struct node *node);
bool mentions(const struct node *node, const struct symbol *symbol);
/* The variable or field that the expression is, casts aside; or NULL. */
const struct symbol *named_by(const struct node *node);
bool is_local(const struct symbol *symbol);
const struct node *initialiser_of(const struct node *variable);
const struct node *parameter_of(const struct node *function, int32_t index);

/* A call's argument, or NULL. */
const struct node *argument(const struct node *call, int32_t index);
/* Which argument of its parent it is, or NONE. */
int32_t argument_index(const struct node *node);
/* Whether it calls one of these functions of a library, or the builtin of that name. */
bool calls(const struct node *node, const char *names);

/* Folds an integer expression. */
bool value_of(const struct node *node, int64_t *value);
bool is_zero(const struct node *node);

/* Without its array dimensions. */
const struct ctype *element_of(const struct ctype *type);
/* What a pointer or a reference leads to; else NULL. */
const struct ctype *pointee_of(const struct ctype *type);
/* A pointer to void or to bytes. */
bool is_untyped(const struct ctype *type);
bool is_std(const struct ctype *type, const char *names);
bool derives_from(const struct ctype *type, const struct ctype *base);
const struct node *definition_of(const struct program *program, const struct composite *record);

/* Whether its span holds its text and nothing else; a macro's use may do so. */
bool is_written_out(const struct node *node);
bool spots_equal(struct spot a, struct spot b);
struct span span_of_tokens(struct file *source, int32_t first, int32_t last);
struct span span_of_spot(struct spot spot);
int32_t first_token(const struct node *node);
int32_t last_token(const struct node *node);
/* If a preprocessor line starts at the token, its last one; else NONE. */
int32_t directive_end(const struct tokens *tokens, int32_t index);

/* "src/game.c:12" */
const char *place_of(const struct program *program, const struct node *node);
const char *place_of_span(const struct program *program, struct span span);
/* The place, a colon and the text. */
const char *reason_at(const struct program *program, const struct node *node, const char *format,
                      ...) G_GNUC_PRINTF(3, 4);
