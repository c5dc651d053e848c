/* Code that this build does not compile: what an #if skips, and files that do not parse. Only its
 * words can be read. */
#pragma once
#include "rewrite/clang/edits/arrangement.h"
#include "rewrite/clang/edits/edits.h"

/* Makes its plainest lists name their members. */
void edit_left_out(const struct target *target, const struct arrangement *arrangement,
                   struct edits *edits);
/* Warns of such code that names the target, and counts it a hazard where it would still compile
 * and then go wrong. */
void report_left_out(const struct target *target, const struct arrangement *arrangement,
                     struct patch *patch);
/* Warns of such code that has the word. With `is_wrong`, calling that function is a hazard. */
void report_left_out_word(const struct program *program, const char *word, bool is_wrong,
                          struct patch *patch);
