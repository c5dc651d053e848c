/* What a call to a function of the same binary does to its caller, read from its code. */
#pragma once
#include "core/code/function.h"

/* `*known` remembers the answers; it starts as NULL, and the caller frees it. */
struct call_effect call_effect_at(struct binary *binary, GHashTable **known, uint64_t start);
