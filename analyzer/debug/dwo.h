/* The pieces that make up split DWARF units, cut from a .dwo file or from a .dwp package. */
#pragma once
#include "core/code/binary.h"

enum dwo_part {
    DWO_INFO,
    DWO_TYPES,
    DWO_ABBREV,
    DWO_LINE,
    DWO_LOC,
    DWO_LOCLISTS,
    DWO_RNGLISTS,
    DWO_STR_OFFSETS,
    DWO_STR,
    DWO_PARTS,
};

/* One object file's compilation unit, or else its type units. */
struct dwo {
    GBytes *parts[DWO_PARTS]; /* NULL where it has none */
};

/* As debug_section_kind gives it: "info.dwo". */
const char *dwo_part_kind(enum dwo_part part);
void dwo_clear(struct dwo *dwo);
#define SCOPED_DWO __attribute__((cleanup(dwo_clear))) struct dwo

/* Copies them out, so that thousands of files need not stay open. */
bool dwo_read(struct binary *file, struct dwo *unit, struct dwo *types, GError **error);
