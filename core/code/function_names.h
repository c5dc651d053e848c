/* Finds functions by their names as people write them: "tick", "World::step", "step(float)". */
#pragma once
#include "core/code/binary.h"

/* The addresses (uint64_t, as linked) of the function and of the compiler's copies of it; perhaps
 * none. NULL if the name fits several functions. */
GArray *function_entries(struct binary *binary, const char *written, GError **error);
/* Whether the debug information has a function of that name that was inlined. */
bool function_is_inlined(struct binary *binary, const char *written);

/* NULL for a closure of Rust's. The caller frees it. */
char *function_name_demangled(const char *symbol);
/* A demangled name without its result, parameters, template arguments and Rust's hash; NULL for a
 * lambda or a piece of a function. The caller frees it. */
char *function_name_bare(const char *name);
/* Whether a function with code of its own has the same name in some scope. */
bool function_has_namesake(struct binary *binary, const char *written);
