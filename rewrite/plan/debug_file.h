/* The compile units in a binary's debug information, wherever that is kept. */
#pragma once
#include "core/code/binary.h"

struct debug_file {
    struct binary *code, *separate;
    Dwarf *dwarf;
};

/* NULL if it has none. */
struct debug_file *debug_file_open(const char *binary);
void debug_file_free(struct debug_file *file);
DEFINE_SCOPED(debug_file, debug_file_free)

struct debug_unit {
    Dwarf_CU *position;
    Dwarf_Die die;             /* with the entries, which a split unit has in its .dwo */
    Dwarf_Die skeleton;        /* in the binary; the same unless it is split */
    const char *name, *folder; /* "" if it has none */
};

/* Steps through compile, partial and type units, from a zeroed `unit`. */
bool debug_file_next(const struct debug_file *file, struct debug_unit *unit);
/* "" if the entry has none. */
const char *debug_string(Dwarf_Die *die, unsigned attribute);
