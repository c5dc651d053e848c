/* Skims units for what they define, at a small part of the cost of reading them. */
#pragma once
#include "analyzer/debug/die.h"

/* A unit that may define what has this key. */
struct name_entry {
    uint64_t key;
    uint64_t unit; /* the offset of its top entry, times 2, plus 1 in .debug_types */
};

/* Of a record's qualified name, or "typedef " and one. Only the first unit with it is listed. */
uint64_t name_key_exact(const char *name);
/* Of that name's last part, without template arguments. It serves where skimming cannot tell the
 * whole name, and each such unit is listed. */
uint64_t name_key_loose(const char *name);
uint64_t name_key_of_address(uint64_t address);

/* The entries of all units but split ones, in order. It uses every core. */
GArray *name_scan(Dwarf *dwarf);
bool name_entry_unit(Dwarf *dwarf, const struct name_entry *entry, Dwarf_Die *unit);
