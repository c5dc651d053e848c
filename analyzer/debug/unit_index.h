/* Reads one unit into a debug_info's tables. */
#pragma once
#include "analyzer/debug/debug_info.h"

struct die_range {
    struct range range;
    Dwarf_Die die;
};

struct unit {
    GArray *functions; /* struct die_range; NULL until the unit's code has been indexed */
};

/* Without `code` it does not look inside functions, where most of a unit's entries are. */
struct unit *unit_index(struct debug_info *info, Dwarf_Die *die, bool code);
void unit_free(void *unit);
/* Appends a die_range for each of the entry's ranges. */
void die_ranges_add(GArray *ranges, Dwarf_Die *die);
