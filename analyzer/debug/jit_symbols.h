/* The names that a recording has for JIT code. */
#pragma once
#include "core/recording/recording.h"

struct jit_symbols;

/* Borrows the recording's names. */
struct jit_symbols *jit_symbols_new(const struct recording *recording);
void jit_symbols_free(struct jit_symbols *symbols);
DEFINE_SCOPED(jit_symbols, jit_symbols_free)

/* NULL if it has none. The text is the target's own. */
const char *jit_symbols_name(const struct jit_symbols *symbols, uint32_t pid, uint64_t address);
