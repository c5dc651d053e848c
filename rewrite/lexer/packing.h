/* #pragma pack, of which the debug information says nothing. */
#pragma once
#include "rewrite/lexer/tokens.h"

/* Whether one in the same file is in force at the token. */
bool pragma_packs(const struct tokens *tokens, int32_t token);
