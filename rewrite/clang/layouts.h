/* Gives a struct the layout that a change proposes. */
#pragma once
#include "core/profile/profile.h"
#include "rewrite/clang/edits/edits.h"

/* What is known of one type, for all the changes to it. */
struct subject_type;

/* `path` is the file that defines it. */
struct subject_type *subject_type_new(const struct program *program, const struct type *type,
                                      const char *path, GError **error);
void subject_type_free(struct subject_type *subject);

void apply_layout(const struct subject_type *subject, const struct change *change,
                  struct patch *patch);
