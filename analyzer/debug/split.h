/* The units that -gsplit-dwarf leaves out of a binary, from its .dwp package or its .dwo files.
 * Each is read when it is first asked for. */
#pragma once
#include "core/code/binary.h"

struct split;

/* `paths` are those of the module's files, beside which it looks, as it does in `folders`. Both end
 * with NULL, and `folders` may be NULL. */
struct split *split_new(const char *const *paths, const char *const *folders);
void split_free(struct split *split);

/* Only the first failure for a skeleton sets the error. */
bool split_unit(struct split *split, Dwarf_Die *skeleton, Dwarf_Die *unit, GError **error);
/* Gives each type unit once; all of them, if every skeleton's unit has been asked for. */
bool split_next_type_unit(struct split *split, Dwarf_Die *unit);

/* For an attribute in a split unit whose form is DW_FORM_ref_sig8: the type that it means. */
bool split_follow_signature(Dwarf_Attribute *reference, Dwarf_Die *type);
/* Where the build ran, for a split type unit, which does not say; or NULL. */
const char *split_build_folder(Dwarf_Die *unit);
