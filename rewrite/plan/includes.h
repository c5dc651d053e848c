/* What a project's #include lines say, read without a preprocessor. */
#pragma once
#include "core/base/scoped.h"
#include "rewrite/files/units.h"

struct includes;

/* Of the files under two folders. They are listed and read only when asked about. */
struct includes *includes_new(const char *root, const char *build_folder);
void includes_free(struct includes *includes);
DEFINE_SCOPED(includes, includes_free)

/* The C and C++ files that may include a file, directly or not, and that nothing includes. Names
 * are compared without their folders. The paths last as long as `includes`. It fails if there are
 * too many files to tell. */
GPtrArray *includes_users(struct includes *includes, const char *path, GError **error);
/* Tells of a file that some unit has read, so that others may find its neighbours. */
void includes_note_seen(struct includes *includes, const char *path);
/* Finds the source of each header that a unit's -include names and that the build had only in
 * precompiled form. */
void includes_find_forced(struct includes *includes, struct unit *unit);
/* Gives a unit the folders that its headers need. `seen` holds the real paths of files that the
 * compiler is known to have read. */
void includes_add_folders(struct includes *includes, struct unit *unit, const GPtrArray *seen);
