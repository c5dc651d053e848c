/* Runs libclang over the project's units, on all cores. */
#pragma once
#include "rewrite/clang/tree/tree.h"
#include "rewrite/files/patch.h"

/* `wanted` names the types that are to change; it ends with NULL. The program borrows the units. */
struct program *program_read(const GArray *units, const char *root, const char *project,
                             const char *const *wanted);

/* Parses again each unit that reads a changed file, and adds it to the patch's units. The result
 * holds only the structs that those files define. The error tells the first new complaint. */
struct program *program_reread(const struct program *program, struct patch *patch, GError **error);

/* Calls the function on a stack that is deep enough for any expression that clang can parse. */
void run_on_deep_stacks(void *(*function)(void *), void *context, unsigned threads);
