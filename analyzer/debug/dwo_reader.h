/* Gives the pieces of split units to libdw, which by itself reads only a plain .dwo file that lies
 * where the build left it. */
#pragma once
#include "analyzer/debug/dwo.h"

struct dwo_reader;

/* Fills in the unit that `skeleton` stands for. NULL if `dwo` does not hold it. */
struct dwo_reader *dwo_reader_of_unit(const struct dwo *dwo, Dwarf_Die *skeleton, Dwarf_Die *unit);
/* NULL if it holds no type units. */
struct dwo_reader *dwo_reader_of_types(const struct dwo *dwo);
void dwo_reader_free(struct dwo_reader *reader);

/* The one that has the unit, or the type units. */
Dwarf *dwo_reader_dwarf(const struct dwo_reader *reader);
