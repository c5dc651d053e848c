/* Turns a compiler's options into those that libclang needs to read the source as it did. Only
 * known options pass, so none that writes a file or loads a plugin does. */
#pragma once
#include "rewrite/files/compiler.h"

/* How many words the option at `word` takes up, with its value. */
size_t flags_width(const char *const *word);
/* `options` are the command's words without its inputs. The result names the language and its
 * standard. */
char **flags_for_clang(const struct compiler *compiler, const char *const *options, bool is_cxx,
                       const char *folder);
