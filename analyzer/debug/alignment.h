/* Works out alignments, which DWARF states only where the source does. */
#pragma once
#include "analyzer/debug/data_type.h"

struct alignment {
    uint32_t natural; /* what its members ask for */
    bool packed;
};

uint32_t alignment_of(const struct data_type *type);
/* Without what the member itself states. */
uint32_t alignment_of_member(const struct data_member *member);
struct alignment alignment_of_record(const struct data_type *record);
/* The entry's own, or that of a typedef on the way to its type; else 0. */
uint32_t alignment_stated(Dwarf_Die die);
