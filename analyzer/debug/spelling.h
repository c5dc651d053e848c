/* Writes types as source code. The caller frees every result. */
#pragma once
#include "analyzer/debug/data_type.h"

/* Of a member or a variable: "char name[64]", "void (*done)(int)", "position: Vec3". */
char *spell_declaration(struct debug_info *info, Dwarf_Die *owner, enum language language);
char *spell_data_type(const struct data_type *type);
/* Without default template arguments and inline namespaces: "std::map<long, Order*>". */
char *spell_tidily(const char *name);
/* Without its scope: "Entity" of "game::Entity". Borrowed from `name`. */
const char *spell_unqualified(const char *name);
