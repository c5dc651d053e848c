/* Under -gsimple-template-names clang calls every instance of a template by the template's name.
 * This spells the arguments again from their entries, as clang would have. */
#pragma once
#include "analyzer/debug/die.h"

struct template_names;

struct template_names *template_names_new(void);
void template_names_free(struct template_names *names);

/* Notes which clang built it, since versions differ in how they spell. */
void template_names_see_unit(struct template_names *names, Dwarf_Die *unit);
/* The entry's name without its scope: "Slot<game::Big, 4U>". NULL if it has none. It lasts as long
 * as `names`. `language` stands in for that of a unit that states none. */
const char *template_names_complete(struct template_names *names, Dwarf_Die *die,
                                    enum language language);
