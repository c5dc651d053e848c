/* Turns a record of the debug information into a type of the profile. */
#pragma once
#include "analyzer/debug/data_type.h"
#include "core/profile/profile.h"

void export_type(struct profile *profile, const struct data_type *record, const char *name,
                 struct type *type);
/* The member of the exported type that holds this byte, or NONE. `name` settles a tie. */
int32_t exported_member_at(const struct type *type, uint64_t offset, const char *name);
struct source_line export_declaration(struct profile *profile, Dwarf_Die *die);
