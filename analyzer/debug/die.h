/* Small questions about one debugging entry. Attributes are inherited from its origin. */
#pragma once
#include "core/profile/types.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Deeper nesting, of entries or of types, is ignored: only a cycle or a hostile file gets there. */
enum { NESTING_MAX = 64 };

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator
#define CHILD_EACH(child, parent)                                                                  \
    for (Dwarf_Die child, *child##_more = dwarf_child(parent, &child) == 0 ? &child : NULL;        \
         child##_more; child##_more = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)
// NOLINTEND(bugprone-macro-parentheses)

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
const char *die_string(Dwarf_Die *die, unsigned attribute);
/* `target` may be `die`. It steps through the stub that stands for a type unit's type. */
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
bool die_is_record(Dwarf_Die *die);

/* Where it is declared. The caller frees the path, which is NULL if unknown. */
char *die_file(Dwarf_Die *die, unsigned attribute);
/* A path from the unit's line table, made absolute. The caller frees it. */
char *unit_path(Dwarf_Die *unit, const char *path);
const char *die_build_folder(Dwarf_Die *die);
/* The file that the compiler was given, or NULL. The caller frees it. */
char *die_unit_file(Dwarf_Die *die);
enum language die_language(Dwarf_Die *die, enum language otherwise);

/* Whether the path is that of a system header or of a language's own library. */
bool path_is_library(const char *path);

/* What only the typedefs and qualifiers of a type say. */
struct type_marks {
    bool atomic, spin_lock;
    bool asks_for_width; /* as int64_t, long long and time_t do */
};

/* Of a variable's or member's type, or of what lies behind that many of its pointers. */
struct type_marks die_type_marks(const Dwarf_Die *owner, int pointers);
