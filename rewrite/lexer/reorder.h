/* Moves a struct's data members, each with its comments, among the places that they take up. */
#pragma once
#include "rewrite/lexer/definition.h"

/* `ranks` gives each member's place in the new order. Members that share a statement must stay
 * together. Returns the new text. */
GString *reorder_statements(const struct definition *definition, const uint32_t *ranks,
                            GError **error);
