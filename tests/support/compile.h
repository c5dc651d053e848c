/* Runs a compiler on source text. `compiler` is "gcc", "clang", "rustc" or "go"; its messages are
 * shown.
 */
#pragma once
#include "core/profile/types.h"

/* With warnings as errors. */
bool code_compiles(const char *code, enum language language, const char *compiler);
/* Builds a program with debug information that describes even its unused types. */
bool code_builds(const char *code, enum language language, const char *compiler, const char *path);
/* C or C++, under the sanitizers, so that a leak or a stray access is a failure too. */
bool code_runs(const char *code, enum language language);
/* Each skips the running test if there is no such compiler. */
void skip_without_go(void);
void skip_without_rustc(void);
