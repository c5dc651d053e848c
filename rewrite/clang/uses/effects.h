/* What running some code does beside giving its value. */
#pragma once
#include "rewrite/clang/tree/tree.h"

enum side_effect {
    SIDE_EFFECT_NONE,      /* it may be repeated */
    SIDE_EFFECT_ALLOCATES, /* its order does not show, but it must run once */
    SIDE_EFFECT_VISIBLE,
};

enum side_effect side_effect_of(const struct program *program, const struct node *node);
/* Whether the program could tell which of two expressions ran first. */
bool order_shows(const struct program *program, const struct node *a, const struct node *b);
/* Whether making, copying or destroying an object of the type has a visible effect. */
bool type_has_effects(const struct program *program, const struct ctype *type);
/* Whether anything that the code calls may end the program or the thread, or jump out of it. */
bool may_not_return(const struct node *scope);
/* Whether the code, or anything that it calls, may assign to the symbol. */
bool may_assign(const struct node *scope, const struct symbol *symbol);
