/* Runs a compiler on source text. `compiler` is "gcc", "clang" or "rustc"; its messages are shown.
 */
#pragma once
#include "core/profile/types.h"

/* With warnings as errors. */
bool code_compiles(const char *code, enum language language, const char *compiler);
/* Builds a program with debug information that describes even its unused types. */
bool code_builds(const char *code, enum language language, const char *compiler, const char *path);
/* Skips the running test if there is no Rust compiler. */
void skip_without_rustc(void);
