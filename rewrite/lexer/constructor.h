/* What a new order of members does to a C++ constructor's initialiser list. */
#pragma once
#include "rewrite/lexer/hazard_search.h"

/* Whether it computes a member from one that was set before it, and would now be set after it.
 * The two tokens are of the file in hand: the parameters' "(" and the list's ":". */
bool constructor_reads_early(const struct hazard_search *search, int32_t parameters, int32_t colon);
